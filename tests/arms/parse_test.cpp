#include "arms/parse.h"
#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace tb {
namespace {

TEST(ArmText, BecomesItsFields) {
  EXPECT_EQ(parse_arm(" q8_0/r4 @ avx2 + g++-12 : slower-5 : Repacked : by_token"),
            (ArmId{"", "", "q8_0", "r4", "avx2", "g++-12", {"by-token", "repacked"}, 5}));
  EXPECT_EQ(parse_arm("FILE:a@b/c+d.c++#q4_0/mine@avx2"),
            (ArmId{"file", "a@b/c+d.c++", "q4_0", "mine", "avx2"}));
  EXPECT_EQ(parse_arm("q4_0/ggml:a:b/c#d@zen4:no-repack"),
            (ArmId{"ggml", "a:b/c#d", "q4_0", "", "zen4", "", {"no-repack"}}));
}

TEST(ArmText, TakesOnlyTheModesOfItsKind) {
  const auto refused = [](const char* message) {
    return testing::ThrowsMessage<InputError>(testing::HasSubstr(message));
  };
  EXPECT_THAT([] { parse_arm("r4:no-repack"); },
              refused("only 'by-token', 'repacked' or 'slower-N'"));
  EXPECT_THAT([] { parse_arm("ggml:b:by-token"); }, refused("'plug', 'small-pages' or 'slower-N'"));
  EXPECT_THAT([] { parse_arm("r4:slower-0"); }, refused("unknown arm"));
}

}  // namespace
}  // namespace tb
