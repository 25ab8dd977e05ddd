// The price and the coverage, which the terminal, Markdown and verdicts.json all give.
#include <gmock/gmock.h>

#include "judge/made_up_run.h"
#include "render/markdown.h"
#include "render/summary.h"
#include "support/text.h"

namespace tb {
namespace {

using enum Level;
using test::MadeUpRun;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

// The notes of one kind, each of which must be in every summary exactly once.
std::vector<std::string> notes_of(const MadeUpRun& made, const std::string& kind) {
  const Verdicts verdicts = judge(made.run);
  const auto expect_once = [](const std::string& text, const std::string& sentence) {
    EXPECT_THAT(text, HasSubstr(sentence));
    EXPECT_EQ(text.find(sentence), text.rfind(sentence));
  };
  std::vector<std::string> notes;
  const Json json = test::json_of(verdicts);
  for (const Json& note : json.at("coverage")) {
    if (note.at("kind") != Json(kind)) continue;
    notes.push_back(note.at("text").get<std::string>());
    expect_once(summary_text(made.run, verdicts), notes.back());
    expect_once(markdown_text(made.run, verdicts), markdown_escaped(notes.back()));
  }
  return notes;
}

const StepTimes kMostlyPlain = {{{"plain", "q5_0", "projection"}, 0.5},
                                {{"plain", "q5_0", "feed_forward"}, 0.48},
                                {{"multiply", "q8_0", "head"}, 0.02}};

TEST(Coverage, ARunWithNothingToDeclareGivesOnlyTheShareThatChanged) {
  const StepTimes profile = {{{"multiply", "q8_0", "head"}, 0.81}, {{"attention"}, 0.19}};
  const MadeUpRun made({{kModel, 2, 0.002, profile, profile}});
  EXPECT_THAT(notes_of(made, "changed_share"), ElementsAre(HasSubstr("q8_0 products 81%")));
  EXPECT_EQ(judge(made.run).coverage.size(), 1U);
  EXPECT_THAT(notes_of(MadeUpRun({{kGemm}}), "changed_share"), ElementsAre(HasSubstr("unknown")));
}

TEST(Coverage, PlainCodeIsNamedOnEitherSideAgainstABuild) {
  MadeUpRun ours({{kModel, 0.08, 0.002, {}, kMostlyPlain}});
  ours.run.arms["baseline"].own_engine = true;
  EXPECT_THAT(notes_of(ours, "plain_code"),
              ElementsAre(AllOf(HasSubstr("q5_0 ran"), HasSubstr("98% of the time of candidate"))));
  EXPECT_THAT(notes_of(ours, "changed_share"), ElementsAre(HasSubstr("q8_0 products 2%")));

  MadeUpRun theirs({{kModel, 12, 0.002, kMostlyPlain, {}}});
  theirs.run.arms["candidate"].own_engine = true;
  EXPECT_THAT(notes_of(theirs, "plain_code"),
              ElementsAre(HasSubstr("98% of the time of baseline")));
}

TEST(Coverage, RequantizedActivationsAndGrownWeightsAreThePrice) {
  MadeUpRun made({{kKernel, 2}, {kGemm, 2}});
  made.run.arms["candidate"].exactness = Exactness::kRequantized;
  made.run.arms["candidate"].activations = "q8_k";
  for (Visit& visit : made.run.records.visits) {
    visit.arms[0].work.plain_bytes = visit.arms[0].work.bytes;
    visit.arms[1].work.plain_bytes = visit.arms[1].work.bytes / 5.7;
  }
  EXPECT_THAT(notes_of(made, "requantized"), ElementsAre(HasSubstr(": candidate to q8_k")));
  EXPECT_THAT(notes_of(made, "packed_size"),
              ElementsAre("Weights grow in packing: candidate 5.70x"));
}

TEST(Coverage, SlicesAndCutLayersAreNamed) {
  MadeUpRun made({{kGemm}, {kModel}});
  EXPECT_THAT(notes_of(made, "cut"), IsEmpty());
  GemmShape& gemm = made.run.plan.cells[0].workload.gemm();
  gemm.rows = 1024;
  gemm.whole_rows = 8192;
  ModelShape& model = made.run.plan.cells[1].workload.model();
  model.layers = 2;
  model.whole_layers = 16;
  EXPECT_THAT(notes_of(made, "cut"),
              ElementsAre(AllOf(HasSubstr("1024 of 8192 rows"), HasSubstr("2 of 16 layers"))));
}

TEST(Coverage, ARunStoredWithoutOutputChecksKeepsItsVerdictsAndSaysSoOnce) {
  MadeUpRun made({{kKernel, 2}, {kGemm, 2}});
  for (Visit& visit : made.run.records.visits) visit.arms[0].check_ms = visit.arms[1].check_ms = 0;
  EXPECT_EQ(made.claim().outcome, Outcome::kSurvives);
  EXPECT_THAT(notes_of(made, "unchecked"), ElementsAre(HasSubstr("were not checked")));
}

TEST(Coverage, EachCheckThatCouldNotBeMadeIsNamed) {
  MadeUpRun made({{kGemm, 2}, {kModel, 2}});
  for (Visit& visit : made.run.records.visits) {
    if (visit.cell == 0) visit.arms[1].check_ms = 0;
    if (visit.cell == 1) visit.arms[0].unchecked = {"iq2_xs products"};
  }
  made.run.proofs["candidate"].trace = {};
  made.run.plan.cells[1].quality.tokens = 8;
  made.run.records.quality = {{1, {}, "too little memory"}};
  EXPECT_THAT(
      notes_of(made, "unchecked"),
      testing::UnorderedElementsAre("Outputs were not checked at gemm: candidate",
                                    "The output check left out iq2_xs products: baseline",
                                    HasSubstr("not traced: candidate"),
                                    HasSubstr("quality was not checked (too little memory)")));
}

}  // namespace
}  // namespace tb
