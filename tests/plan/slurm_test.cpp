#include "slurm/commands.h"

#include <gtest/gtest.h>

namespace tb::slurm {
namespace {

TEST(Slurm, ConstraintsAreReadFromLeftToRight) {
  const std::vector<std::string> features = {"amd", "zen4"};
  for (const char* met : {"amd", "amd&zen4", "intel|amd", "amd&(zen3|zen4)", "[zen3|zen4]", "amd*1",
                          "(intel&spr)|(amd&zen4)"})
    EXPECT_TRUE(satisfies(features, met)) << met;
  for (const char* unmet : {"zen", "amd&zen3", "intel&(zen3|zen4)", "amd|intel&spr"})
    EXPECT_FALSE(satisfies(features, unmet)) << unmet;
}

TEST(Slurm, BusyAndSleepingNodesAreInService) {
  for (const char* state : {"idle", "allocated", "mixed", "completing", "idle~", "reserved"})
    EXPECT_TRUE(Node{.state = state}.in_service()) << state;
  for (const char* state : {"down", "down~", "drained", "draining", "idle*", "failing", "inval"})
    EXPECT_FALSE(Node{.state = state}.in_service()) << state;
}

TEST(Slurm, AShellReadsQuotedWordsBack) {
  const std::vector<std::string> words = {"plain", "", "it's", "a \"b\"", "$HOME `x`", "*", "~\\"};
  EXPECT_EQ(ask({"sh", "-c", "printf '%s\\n' " + shell_words(words)}).lines, words);
}

}  // namespace
}  // namespace tb::slurm
