#include "findings/recommend.h"

#include <gmock/gmock.h>

#include "findings/made_up_archive.h"

namespace tb {
namespace {

using test::shared_cell;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum Level;

// Without the evidence, which points into the runs.
Recommendation advice(const std::vector<Run>& runs, bool only_exact = false) {
  Recommendation result = recommend(test::archive_of(runs), {}, only_exact).at(0);
  result.evidence.clear();
  return result;
}

TEST(Recommend, ComparesArmsThatNoClaimPairs) {
  const auto runs =
      test::archive_of({shared_cell(kGemm, {{"dot@avx2"}, {"b@avx2", 3}, {"a@avx2", 2}})});
  const Recommendation result = recommend(runs, {}, false).at(0);
  EXPECT_EQ(result.variant, "b@avx2");
  EXPECT_EQ(result.level, kGemm);
  EXPECT_EQ(result.evidence.at(0).rival, "a@avx2");
  EXPECT_NEAR(result.evidence[0].pairing.ratio.value, 1.5, 1e-9);
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Recommend, KeepsTheSimplerTierUnlessItIsBeaten) {
  const auto winner = [](double speed, double spread) {
    return advice({shared_cell(kModel, {{"r4@avx512vnni", speed}, {"r4@avx2"}}, spread)}).variant;
  };
  EXPECT_EQ(winner(1.02, 0.002), "r4@avx2");
  EXPECT_EQ(winner(1.2, 0.3), "r4@avx2");
  EXPECT_EQ(winner(1.2, 0.002), "r4@avx512vnni");
}

TEST(Recommend, DoesNotSlideDownAChainOfTies) {
  EXPECT_EQ(
      advice({shared_cell(kGemm, {{"a@ssse3"}, {"a@avx2", 1.02}, {"a@avx512bw", 1.04}})}).variant,
      "a@avx2");
}

TEST(Recommend, DeeperEvidenceOverridesShallowerWhicheverIsLater) {
  const tb::Run kernel = shared_cell(kKernel, {{"dot@avx2"}, {"a@avx2", 2}});
  const tb::Run model = shared_cell(kModel, {{"dot@avx2"}, {"a@avx2", 1}});
  EXPECT_EQ(advice({kernel}).variant, "a@avx2");
  EXPECT_EQ(advice({kernel, model}).variant, "dot@avx2");
  EXPECT_EQ(advice({model, kernel}).variant, "dot@avx2");
}

TEST(Recommend, TheLaterOfTwoThatDisagreeCounts) {
  const Recommendation result = advice({shared_cell(kGemm, {{"dot@avx2"}, {"a@avx2", 0.5}}),
                                        shared_cell(kGemm, {{"dot@avx2"}, {"a@avx2", 2}})});
  EXPECT_EQ(result.variant, "a@avx2");
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("disagree")));
}

TEST(Recommend, NamesAChallengerThatWasNotMeasuredAsDeep) {
  const Recommendation result = advice({shared_cell(kModel, {{"dot@avx2"}, {"a@avx2", 2}}),
                                        shared_cell(kKernel, {{"a@avx2"}, {"b@avx2", 2}})});
  EXPECT_EQ(result.variant, "a@avx2");
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("b@avx2 beats it at kernel")));
}

TEST(Recommend, FollowsWinsAcrossRunsButNotAcrossSources) {
  const tb::Run first = shared_cell(kGemm, {{"a@avx2"}, {"b@avx2", 2}});
  const auto then = [&](const char* source) {
    return advice(
        {first, shared_cell(kGemm, {{"b@avx2", 1, Exactness::kReordered, source}, {"c@avx2", 2}})});
  };
  EXPECT_EQ(then("first").variant, "c@avx2");
  EXPECT_THAT(then("first").unsettled, IsEmpty());
  EXPECT_EQ(then("second").variant, "c@avx2");
  EXPECT_THAT(then("second").unsettled, ElementsAre("a@avx2"));
}

TEST(Recommend, SaysWhenTheBestArmsNeverMet) {
  const tb::Run first = shared_cell(kGemm, {{"dot@avx2"}, {"a@avx2", 2}});
  const Recommendation common = advice({first, shared_cell(kGemm, {{"dot@avx2"}, {"b@avx2", 3}})});
  EXPECT_EQ(common.variant, "b@avx2");
  EXPECT_THAT(common.notes, ElementsAre("it was never paired with a@avx2"));
  // Speeds in another cell say nothing.
  const Recommendation apart =
      advice({first, shared_cell(kGemm, {{"c@avx2", 50}, {"d@avx2", 99}})});
  EXPECT_EQ(apart.variant, "a@avx2");
  EXPECT_THAT(apart.unsettled, ElementsAre("d@avx2"));
}

TEST(Recommend, ChainsRatiosToChooseBetweenArmsThatNeverMet) {
  const Recommendation result = advice({shared_cell(kModel, {{"a@avx2"}, {"b@avx2"}}),
                                        shared_cell(kKernel, {{"dot@avx2"}, {"a@avx2"}}),
                                        shared_cell(kModel, {{"dot@avx2"}, {"lut@avx2", 4}})});
  EXPECT_EQ(result.variant, "lut@avx2");
}

TEST(Recommend, AdmitsToACycle) {
  const Recommendation result = advice({shared_cell(kGemm, {{"a@avx2"}, {"b@ssse3", 2}}),
                                        shared_cell(kGemm, {{"b@ssse3"}, {"c@avx2", 2}}),
                                        shared_cell(kGemm, {{"c@avx2"}, {"a@avx2", 2}})});
  EXPECT_EQ(result.variant, "b@ssse3");
  EXPECT_THAT(result.notes, Contains(HasSubstr("cycle")));
}

TEST(Recommend, MindsExactness) {
  const tb::Run run = shared_cell(kGemm, {{"ref@scalar", 1, Exactness::kExact},
                                          {"words@avx2", 2, Exactness::kExact},
                                          {"dot@avx2", 3},
                                          {"coarse@avx2", 4, Exactness::kRequantized}});
  EXPECT_EQ(advice({run}).variant, "coarse@avx2");
  EXPECT_EQ(advice({run}).best_not_requantized, "dot@avx2");
  EXPECT_EQ(advice({run}, true).variant, "words@avx2");
  EXPECT_EQ(advice({shared_cell(kGemm, {{"a@avx2"}, {"b@avx2", 2}})}, true).variant, "");
}

TEST(Recommend, NeverNamesAnArmThatCannotShip) {
  const tb::Run run = shared_cell(
      kGemm,
      {{"dot@avx2"}, {"a@avx2", 2}, {"dot@avx2:by-token", 3}, {"ggml:x@avx2", 4}, {"b@avx2", 5}});
  tb::Run failed = shared_cell(kKernel, {{"dot@avx2"}, {"b@avx2"}});
  failed.proofs["b@avx2"] = {{"status", "fail"}};
  tb::Run crashed = run;
  crashed.records.failures = {{0, 4, "crashed"}};
  EXPECT_EQ(advice({run}).variant, "b@avx2");
  EXPECT_EQ(advice({failed, run}).variant, "a@avx2");
  EXPECT_EQ(advice({crashed}).variant, "a@avx2");
  EXPECT_THAT(advice({crashed}).notes, ElementsAre("left out as wrong: b@avx2"));
}

TEST(Recommend, ANoisyControlTakesASmallWinAway) {
  test::MadeUpRun made_up({{.ratio = 1.05}});
  EXPECT_EQ(advice({made_up.run}).variant, "candidate");
  made_up.add_control({.ratio = 1.1});
  EXPECT_EQ(advice({made_up.run}).variant, "baseline");
}

TEST(Recommend, DisabledTiersMakeAnotherMachine) {
  tb::Run limited = shared_cell(kGemm, {{"a@scalar"}, {"a@ssse3", 2}});
  limited.arms["a@avx2"] = {.tier = "avx2", .unavailable = "disabled by TIERBENCH_DISABLE"};
  const auto runs = test::archive_of({shared_cell(kGemm, {{"a@ssse3"}, {"a@avx2", 2}}), limited});
  const std::vector<Recommendation> results = recommend(runs, {}, false);
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].variant, "a@avx2");
  EXPECT_EQ(results[1].variant, "a@ssse3");
  EXPECT_EQ(results[1].key.machine.label(), "Made-up CPU with avx2 disabled");
}

}  // namespace
}  // namespace tb
