#include "judge/findings/recommend.h"

#include <gmock/gmock.h>

#include "judge/made_up_archive.h"

namespace tb {
namespace {

using test::MadeUpArm;
using test::shared_cell;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using enum Level;

// Dispatch prefers the arms in this order.
Dispatcher dispatching(const std::vector<MadeUpArm>& arms) {
  return [=](const MachineName& /*machine*/, const std::string& /*format*/) {
    std::vector<Dispatched> order;
    for (const MadeUpArm& arm : arms) {
      const ArmInfo info = test::info_of(arm);
      order.push_back({arm.id, info.tier, info.exactness, info.source_hash});
    }
    return order;
  };
}

// Without the evidence, which points into the runs.
Recommendation advice(const std::vector<Run>& runs,
                      const std::vector<MadeUpArm>& order = {{"best@avx2"}},
                      bool only_exact = false) {
  Recommendation result =
      recommend(test::archive_of(runs), {}, only_exact, dispatching(order)).at(0);
  result.evidence.clear();
  return result;
}

// "a@avx2" at this speed against dispatch's pick. A spread of 0.1 leaves 10% undecided.
Run challenge(Level level, double speed, double spread = 0.002) {
  return shared_cell(level, {{"best@avx2"}, {"a@avx2", speed}}, spread);
}

TEST(Recommend, ComparesArmsThatNoClaimPairs) {
  const auto runs =
      test::archive_of({shared_cell(kGemm, {{"best@avx2"}, {"b@avx2", 3}, {"a@avx2", 2}})});
  const Recommendation result = recommend(runs, {}, false, dispatching({{"best@avx2"}})).at(0);
  EXPECT_EQ(result.variant, "b@avx2");
  EXPECT_EQ(result.dispatched, "best@avx2");
  EXPECT_EQ(result.level, kGemm);
  EXPECT_EQ(result.evidence.at(0).rival, "a@avx2");
  EXPECT_NEAR(result.evidence[0].pairing.ratio.value, 1.5, 1e-9);
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Recommend, ReplacesBestOnlyIfBothPhasesAllow) {
  const auto replacements = [](double prefill, std::optional<double> decode) {
    std::vector<tb::Run> runs = {challenge(kKernel, 0.8), challenge(kGemm, prefill)};
    if (decode) {
      tb::Run& other = runs.emplace_back(challenge(kGemm, *decode));
      other.plan.cells[0].workload.phase = other.plan.claims[0].phase = Phase::kDecode;
    }
    const auto archive = test::archive_of(runs);
    std::vector<std::string> ids;
    for (const ArmInfo* arm : faster_in_both_phases(archive, dispatching({{"best@avx2"}})))
      ids.push_back(arm->variant);
    return ids;
  };
  EXPECT_THAT(replacements(1, 1.2), ElementsAre("a@avx2"));
  EXPECT_THAT(replacements(1.2, 1.2), ElementsAre("a@avx2"));
  EXPECT_THAT(replacements(0.9, 1.2), IsEmpty());
  EXPECT_THAT(replacements(1, 1), IsEmpty());
  EXPECT_THAT(replacements(1.2, std::nullopt), IsEmpty());
}

TEST(Recommend, NamesNoneIfDispatchsPickWasNotMeasured) {
  const Recommendation result = advice({shared_cell(kModel, {{"dot@avx2"}, {"a@avx2", 2}})});
  EXPECT_EQ(result.variant, "");
  EXPECT_THAT(result.unsettled, ElementsAre("best@avx2", "a@avx2"));
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("best@avx2, which has not been measured")));
}

TEST(Recommend, NamesNoneIfItCannotTellWhatDispatchPicks) {
  const Recommendation result = advice({challenge(kModel, 2)}, {});
  EXPECT_EQ(result.variant, "");
  EXPECT_THAT(result.unsettled, ElementsAre("a@avx2"));
}

TEST(Recommend, ADeeperRaceAmongSlowerArmsDoesNotHideTheFastest) {
  const tb::Run slower = shared_cell(kModel, {{"dot@avx2"}, {"dot4@avx2", 1.5}});
  const Recommendation result =
      advice({slower, shared_cell(kGemm, {{"dot@avx2"}, {"best@avx2", 6}})});
  EXPECT_EQ(result.variant, "best@avx2");
  EXPECT_THAT(result.notes, IsEmpty());
}

TEST(Recommend, KeepsDispatchsPickUnlessItIsBeaten) {
  const auto winner = [](double speed, double spread) {
    return advice({shared_cell(kModel, {{"best@avx2"}, {"dot@ssse3", speed}}, spread)}).variant;
  };
  EXPECT_EQ(winner(1.02, 0.002), "best@avx2");
  EXPECT_EQ(winner(1.05, 0.1), "best@avx2");
  EXPECT_EQ(winner(1.5, 0.5), "");
  EXPECT_EQ(winner(1.2, 0.002), "dot@ssse3");
}

TEST(Recommend, TakesTheSimplestChallengerThatNoneBeats) {
  const tb::Run run =
      shared_cell(kGemm, {{"best@avx2", 0.5}, {"a@ssse3"}, {"a@avx2", 1.02}, {"a@avx512bw", 1.04}});
  EXPECT_EQ(advice({run}).variant, "a@avx2");
}

TEST(Recommend, AWinAtKernelAloneSettlesNothing) {
  const Recommendation result = advice({challenge(kKernel, 2)});
  EXPECT_EQ(result.variant, "");
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("no settled win at gemm or model")));
  EXPECT_EQ(advice({challenge(kKernel, 2), challenge(kModel, 1)}).variant, "best@avx2");
  EXPECT_EQ(advice({challenge(kModel, 1), challenge(kKernel, 2)}).variant, "best@avx2");
  EXPECT_EQ(advice({challenge(kKernel, 2), challenge(kModel, 1.05, 0.1)}).variant, "best@avx2");
}

TEST(Recommend, AnUndecidedModelKeepsOrLiftsAWinAtGemm) {
  EXPECT_EQ(advice({challenge(kGemm, 2), challenge(kModel, 1.05, 0.1)}).variant, "a@avx2");
  EXPECT_EQ(advice({challenge(kGemm, 2), challenge(kModel, 0.95, 0.1)}).variant, "best@avx2");
}

TEST(Recommend, OneNoisyLevelDoesNotUnseatDispatchsPick) {
  EXPECT_EQ(advice({challenge(kGemm, 1, 0.1), challenge(kModel, 1.2, 0.5)}).variant, "best@avx2");
  EXPECT_EQ(advice({challenge(kKernel, 2), challenge(kModel, 1.2, 0.5)}).variant, "");
}

TEST(Recommend, NeverNamesAChallengerThatMayLoseAtAnyLevel) {
  for (const tb::Run& kernel : {challenge(kKernel, 0.8), challenge(kKernel, 0.95, 0.1)}) {
    const Recommendation result = advice({kernel, challenge(kModel, 2)});
    EXPECT_EQ(result.variant, "");
    EXPECT_THAT(result.notes,
                ElementsAre(AllOf(HasSubstr("2.00x at model"), HasSubstr("x at kernel"))));
  }
  EXPECT_EQ(advice({challenge(kKernel, 0.99), challenge(kModel, 2)}).variant, "a@avx2");
}

TEST(Recommend, NamesNoneWhereCellsDisagree) {
  const Recommendation result = advice({challenge(kGemm, 0.5), challenge(kGemm, 2)});
  EXPECT_EQ(result.variant, "");
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("disagree")));
}

TEST(Recommend, AWinOverAnotherSourceOfDispatchsPickSettlesNothing) {
  const MadeUpArm rewritten{"best@avx2", 1, Exactness::kReordered, "second"};
  EXPECT_EQ(advice({challenge(kGemm, 2)}, {rewritten}).variant, "");
  EXPECT_EQ(
      advice({challenge(kGemm, 2), shared_cell(kGemm, {rewritten, {"a@avx2", 0.5}})}, {rewritten})
          .variant,
      "best@avx2");
}

TEST(Recommend, AReplacedSourceIsNotNamedButItsWinStillCounts) {
  const tb::Run later =
      shared_cell(kGemm, {{"a@avx2", 0.1, Exactness::kReordered, "second"}, {"dot@avx2", 0.1}});
  EXPECT_EQ(advice({challenge(kGemm, 2), later}).variant, "");
}

TEST(Recommend, ChainsRatiosBetweenArmsThatNeverMet) {
  const auto then = [](double speed) {
    return advice({shared_cell(kGemm, {{"dot@avx2"}, {"best@avx2", 2}}),
                   shared_cell(kGemm, {{"dot@avx2"}, {"a@avx2", speed}})});
  };
  EXPECT_EQ(then(1.5).variant, "best@avx2");
  EXPECT_THAT(then(2).notes, ElementsAre(HasSubstr("has not met a@avx2")));
  EXPECT_EQ(then(3).variant, "");
  EXPECT_THAT(then(3).unsettled, ElementsAre("best@avx2", "a@avx2"));
}

TEST(Recommend, NamesNoneOfTwoChallengersThatNeverMet) {
  const Recommendation result =
      advice({challenge(kGemm, 2), shared_cell(kGemm, {{"best@avx2"}, {"b@avx2", 2}})});
  EXPECT_EQ(result.variant, "");
  EXPECT_THAT(result.notes, ElementsAre("a@avx2 has not met b@avx2"));
}

TEST(Recommend, NamesNoneOfACycle) {
  const Recommendation result =
      advice({challenge(kGemm, 2), shared_cell(kGemm, {{"a@avx2"}, {"b@avx2", 2}}),
              shared_cell(kGemm, {{"b@avx2"}, {"best@avx2", 2}})});
  EXPECT_EQ(result.variant, "");
  EXPECT_THAT(result.notes, ElementsAre(HasSubstr("it is behind b@avx2")));
}

TEST(Recommend, MindsExactness) {
  const MadeUpArm plain{"dot@autovec", 1, Exactness::kExact};
  const tb::Run run = shared_cell(kGemm, {{"ref@scalar", 1, Exactness::kExact},
                                          {"words@avx2", 2, Exactness::kExact},
                                          {"best@avx2", 3},
                                          {"coarse@avx2", 4, Exactness::kRequantized}});
  EXPECT_EQ(advice({run}).variant, "coarse@avx2");
  EXPECT_EQ(advice({run}).best_not_requantized, "best@avx2");
  EXPECT_EQ(advice({run}, {{"best@avx2"}, plain}, true).variant, "words@avx2");
  const tb::Run scalar = shared_cell(kGemm, {{"ref@scalar", 1, Exactness::kExact}, {"a@avx2", 2}});
  EXPECT_EQ(advice({scalar}, {{"best@avx2"}, plain}, true).variant, "");
}

TEST(Recommend, NeverNamesAnArmThatCannotShip) {
  const tb::Run run = shared_cell(
      kGemm,
      {{"best@avx2"}, {"a@avx2", 2}, {"dot@avx2:by-token", 3}, {"ggml:x@avx2", 4}, {"b@avx2", 5}});
  tb::Run failed = shared_cell(kKernel, {{"best@avx2"}, {"b@avx2"}});
  failed.proofs["b@avx2"] = {.status = ProofStatus::kFail};
  tb::Run crashed = run;
  crashed.records.failures = {{0, 4, "crashed"}};
  EXPECT_EQ(advice({run}).variant, "b@avx2");
  EXPECT_EQ(advice({failed, run}).variant, "a@avx2");
  EXPECT_EQ(advice({crashed}).variant, "a@avx2");
  EXPECT_THAT(advice({crashed}).notes, ElementsAre("left out as wrong: b@avx2"));
}

TEST(Recommend, DispatchsPickIsNotNamedIfItIsWrong) {
  tb::Run run = shared_cell(kGemm, {{"best@avx2", 9}, {"next@avx2", 2}, {"dot@avx2"}});
  run.records.failures = {{0, 0, "crashed"}};
  EXPECT_EQ(advice({run}, {{"best@avx2"}, {"next@avx2"}}).variant, "next@avx2");

  tb::Run untimed = challenge(kGemm, 1);
  untimed.proofs["best@avx2"] = {.status = ProofStatus::kFail};
  untimed.plan.cells[0].arms.clear();
  untimed.plan.claims[0].comparisons = {{}};
  untimed.records.visits.clear();
  EXPECT_EQ(advice({untimed}).variant, "");
  EXPECT_THAT(advice({untimed}).notes, Contains("left out as wrong: best@avx2"));
}

TEST(Recommend, ANoisyControlTakesASmallWinAway) {
  const auto winner = [](const tb::Run& run) {
    const auto dispatcher = [](const MachineName& /*machine*/, const std::string& /*format*/) {
      return std::vector<Dispatched>{{.id = "baseline", .source_hash = "baseline"}};
    };
    return recommend(test::archive_of({run}), {}, false, dispatcher).at(0).variant;
  };
  test::MadeUpRun made_up({{.level = kGemm, .ratio = 1.05}});
  EXPECT_EQ(winner(made_up.run), "candidate");
  made_up.add_control({.level = kGemm, .ratio = 1.1});
  EXPECT_EQ(winner(made_up.run), "baseline");
}

TEST(Recommend, DisabledTiersMakeAnotherMachine) {
  tb::Run limited = shared_cell(kGemm, {{"a@scalar"}, {"a@ssse3", 2}});
  limited.machine.disabled_tiers = {"avx2"};
  const auto runs = test::archive_of({shared_cell(kGemm, {{"a@ssse3"}, {"a@avx2", 2}}), limited});
  const std::vector<Recommendation> results =
      recommend(runs, {}, false, dispatching({{"a@ssse3"}}));
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].variant, "a@avx2");
  EXPECT_EQ(results[1].variant, "a@ssse3");
  EXPECT_EQ(results[1].key.machine.label(), "Made-up CPU with avx2 disabled");
}

}  // namespace
}  // namespace tb
