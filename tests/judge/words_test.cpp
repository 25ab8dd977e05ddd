// What a reader is told about a claim.
#include <gmock/gmock.h>

#include "judge/made_up_run.h"
#include "render/claim_sentence.h"
#include "render/markdown.h"
#include "render/summary.h"

namespace tb::test {
namespace {

using enum Level;
using testing::HasSubstr;

std::string sentence_for(std::initializer_list<MadeUpCell> cells) {
  const Run run = MadeUpRun(cells).run;
  return claim_sentence(run, judge(run), 0);
}

TEST(Sentence, SaysHowFarAWinReaches) {
  EXPECT_EQ(sentence_for({{kKernel, 2}, {kGemm, 1.5}, {kModel, 1.2}}),
            "In prefill it is 1.20x as fast in a whole model.");
  EXPECT_EQ(sentence_for({{kKernel, 2}}),
            "In prefill it is 2.00x as fast alone; a whole model was not compared.");
  EXPECT_EQ(sentence_for({{kKernel, 2}, {kGemm, 1}, {kModel, 1}}),
            "In prefill it is 2.00x as fast alone, but no faster in a feed-forward block: a "
            "negative result.");
  EXPECT_EQ(sentence_for({{kKernel, 0.5}, {kGemm, 0.6}}),
            "In prefill it is slower alone (0.50x): a negative result.");
  EXPECT_EQ(sentence_for({{kKernel, 1, 0.1}, {kModel, 0.8}}),
            "In prefill it is slower in a whole model (0.80x): a negative result.");
  EXPECT_EQ(sentence_for({{kKernel, 2}, {kGemm, 1, 0.1}}),
            "In prefill it is 2.00x as fast alone, but the run cannot tell whether it is faster in "
            "a feed-forward block.");
  EXPECT_EQ(sentence_for({{kKernel, 1}, {kModel, 1.3}}),
            "In prefill it is no faster alone; yet it is 1.30x as fast in a whole model.");
}

TEST(Markdown, KeepsBarsAndBackticksOfAName) {
  MadeUpRun made({{kKernel, 2}});
  const std::string name = "file:a|b`c.cpp";
  made.run.name = "ab";
  made.run.arms[name] = made.run.arms["candidate"];
  made.run.plan.claims[0].candidate = made.run.plan.cells[0].arms[1].id = name;
  const std::string text = markdown_text(made.run, judge(made.run));
  EXPECT_THAT(text, HasSubstr(R"(| <code>file:a\|b\`c.cpp</code> vs `baseline`, prefill |)"));
  EXPECT_THAT(text, HasSubstr(R"(### tierbench: file:a\|b\`c.cpp vs baseline on)"));
}

TEST(Summary, SaysWhereTheWeightsWerePutAndWhereTheyLay) {
  MadeUpRun made({{kGemm, 2}});
  made.run.plan.cells[0].nodes = {0, 1};
  ArmSamples& samples = made.run.records.visits[0].arms[1];
  samples.node_shares = {0.52, 0.48};
  EXPECT_THAT(summary_text(made.run, judge(made.run)),
              testing::AllOf(HasSubstr("Weights were interleaved on nodes 0, 1 for 2 threads"),
                             testing::Not(HasSubstr("other nodes"))));
  samples.node_shares = {1};
  EXPECT_THAT(summary_text(made.run, judge(made.run)),
              HasSubstr("But 50% of the memory lay on other nodes: candidate at gemm"));
}

}  // namespace
}  // namespace tb::test
