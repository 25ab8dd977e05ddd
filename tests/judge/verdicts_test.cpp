#include "judge/verdicts.h"

#include <gmock/gmock.h>

#include "judge/error_rates.h"
#include "judge/made_up_run.h"
#include "judge/requirement.h"
#include "judge/rules.h"
#include "render/markdown.h"
#include "render/summary.h"

namespace tb {
namespace {

using enum Level;
using test::MadeUpRun;
using testing::HasSubstr;

TEST(Verdicts, FollowTheTable) {
  EXPECT_EQ(verdict_for({1.03, 1.001, 1.06}, 0.03), Verdict::kWin);
  EXPECT_EQ(verdict_for({1.02, 1.015, 1.025}, 0.03), Verdict::kTie);
  EXPECT_EQ(verdict_for({1.02, 1.005, 1.035}, 0.03), Verdict::kInconclusive);
  EXPECT_EQ(verdict_for({1.5, 0.99, 2.2}, 0.03), Verdict::kInconclusive);
  EXPECT_EQ(verdict_for({0.97, 0.95, 0.99}, 0.03), Verdict::kLoss);
  EXPECT_EQ(verdict_for({0.972, 0.95, 0.99}, 0.03), Verdict::kInconclusive);
  EXPECT_EQ(verdict_for({1.06, 1.05, 1.07}, 0.10), Verdict::kTie);
}

TEST(Survival, AWinAtEveryLevelSurvives) {
  const ClaimVerdict claim = MadeUpRun({{kKernel, 2}, {kGemm, 1.9}, {kModel, 1.8}}).claim();
  EXPECT_EQ(claim.outcome, Outcome::kSurvives);
  EXPECT_EQ(claim.survives_to, kModel);
  EXPECT_EQ(claim.why, "");
}

TEST(Survival, ATieAfterAWinIsANegativeResult) {
  const MadeUpRun made({{kKernel, 1.3}, {kGemm, 1.01}, {kModel, 1}});
  const Json claim = test::json_of(judge(made.run)).at("claims").at(0);
  EXPECT_EQ(claim.at("survives_to"), "kernel");
  EXPECT_EQ(claim.at("negative"), true);
}

TEST(Survival, AWideIntervalLeavesTheClaimOpen) {
  const ClaimVerdict claim = MadeUpRun({{kKernel, 1.1}, {kGemm, 1.05, 0.05}}).claim();
  EXPECT_EQ(claim.outcome, Outcome::kOpen);
  EXPECT_EQ(claim.cause, Cause::kUndecided);
}

TEST(Survival, AWinAtTheDeepestLevelIsNeverNegative) {
  const ClaimVerdict claim = MadeUpRun({{kKernel, 0.9}, {kGemm, 1.2}, {kModel, 1.2}}).claim();
  EXPECT_EQ(claim.outcome, Outcome::kOpen);
  EXPECT_TRUE(claim.surprise);
  EXPECT_FALSE(claim.survives_to);
}

TEST(Survival, AClaimThatWonAtKernelIsNoSurprise) {
  const ClaimVerdict claim = MadeUpRun({{kKernel, 1.3}, {kGemm, 1}, {kModel, 1.2}}).claim();
  EXPECT_FALSE(claim.surprise);
  EXPECT_EQ(outcome_text(claim), "OPEN: survives to kernel");
}

TEST(Survival, ALossSettlesAClaimThatAShallowerLevelLeavesUndecided) {
  const ClaimVerdict claim = MadeUpRun({{kKernel, 1, 0.05}, {kGemm, 0.5}}).claim();
  EXPECT_EQ(claim.outcome, Outcome::kNegative);
  EXPECT_THAT(claim.why, HasSubstr("no gain at gemm"));
}

TEST(SameCode, NeitherWinsNorLosesButASelfCheckCountsItsError) {
  for (const double ratio : {0.96, 1.05}) {
    MadeUpRun made({{kKernel, ratio}});
    made.run.complete = true;
    made.run.arms["baseline"].variant = "candidate";
    const Verdicts verdicts = judge(made.run);
    EXPECT_EQ(verdicts.cells[0].verdict, Verdict::kInconclusive);
    EXPECT_EQ(verdicts.claims[0].dominated_by, "");
    for (const std::string& text : {summary_text(made.run, verdicts), cells_text(verdicts),
                                    markdown_text(made.run, verdicts)}) {
      EXPECT_THAT(text, HasSubstr("x same code"));
      EXPECT_THAT(text, testing::Not(testing::ContainsRegex("x (win|loss)")));
    }
    EXPECT_THAT(shortfalls(Requirement::kNoLoss, made.run, verdicts), testing::IsEmpty());
    EXPECT_EQ(tally_errors(made.run, verdicts).rows.back().equal.false_verdicts.count, 1);
  }
}

TEST(Speeds, AgreeWithTheRatioThoughTheMachineDrifts) {
  MadeUpRun made({{.level = kModel, .spread = 0, .tokens = 1}});
  // The arms tie in two rounds of three, and the machine's speed changes between those two.
  for (Visit& visit : made.run.records.visits) {
    visit.arms[0].ns = {2e7, 2e7, 4e7};
    visit.arms[1].ns = {2e7, 4e7, 4e7};
  }
  EXPECT_EQ(verdict_text(made.cell(0)), "1.00x tie");
  EXPECT_EQ(speeds_text(made.cell(0)), "50.0 -> 50.0 tokens/s");
}

TEST(Speeds, KeepTheDigitsThatShowTheRatio) {
  const MadeUpRun made({{kKernel, 0.004}, {kKernel, 1.04}});
  EXPECT_EQ(verdict_text(made.cell(0)), "0.0040x loss");
  EXPECT_EQ(speeds_text(made.cell(1)), "0.962 -> 1.00 GMAC/s");
}

TEST(Survival, ALevelOfTheSameCodeIsLeftOutOfTheChain) {
  MadeUpRun made({{kKernel, 1}, {kGemm, 1.5}});
  made.run.arms["baseline"] = {.variant = "candidate", .by_token = true};
  EXPECT_TRUE(made.cell(0).has_flag("same_code"));
  EXPECT_EQ(made.claim().outcome, Outcome::kSurvives);
  EXPECT_FALSE(made.claim().surprise);
}

TEST(Survival, OneSourceThatTracesAlikeOnTwoTiersIsTheSameCode) {
  MadeUpRun made({{kKernel, 1}});
  made.run.proofs["candidate"] = made.run.proofs["baseline"];
  made.run.arms["candidate"].id = {.kernel = "baseline", .tier = "higher"};
  EXPECT_EQ(made.claim().outcome, Outcome::kNegative);
  made.run.arms["candidate"].source_hash = "baseline";
  EXPECT_EQ(made.claim().outcome, Outcome::kSameCode);
}

TEST(Verdicts, AFailedProofIsWrongAndNegativeHoweverFast) {
  MadeUpRun made({{kKernel, 3}});
  made.run.proofs["candidate"] = {.status = ProofStatus::kFail, .reason = "row 3 differs"};
  EXPECT_EQ(made.cell(0).verdict, Verdict::kWrong);
  EXPECT_EQ(made.claim().outcome, Outcome::kWrong);
  EXPECT_TRUE(made.claim().negative);
  EXPECT_THAT(made.claim().why, HasSubstr("row 3 differs"));
}

TEST(Verdicts, ACrashIsWrongAndATimeOutIsNotRun) {
  MadeUpRun made({{kKernel, 3}, {kGemm, 3}});
  made.run.records.failures = {{1, -1, "over the time limit"}};
  EXPECT_EQ(made.cell(0).verdict, Verdict::kWin);
  EXPECT_EQ(made.cell(1).verdict, Verdict::kNotRun);
  made.run.records.failures.push_back({0, 1, "crashed with SIGSEGV"});
  EXPECT_EQ(made.cell(0).verdict, Verdict::kWrong);
}

TEST(Verdicts, AMissingFeatureIsNotRunAndMentionsEmulation) {
  MadeUpRun made({{kKernel, 3}});
  made.run.arms["candidate"].unavailable = "this CPU lacks avx512f";
  EXPECT_EQ(made.claim().outcome, Outcome::kNotRun);
  EXPECT_EQ(made.claim().why, "this CPU lacks avx512f; correct under emulation");
}

TEST(Controls, AFailedControlVoidsItsLevelsTiesAndSmallEffects) {
  MadeUpRun made({{kKernel, 1}, {kGemm, 1}, {kGemm, 1.05}, {kGemm, 1 / 1.05}, {kGemm, 1.5}});
  made.add_control({kGemm, 1.08});
  made.add_control({kKernel, 1.01});
  const Verdicts verdicts = judge(made.run);
  std::vector<Verdict> found;
  found.reserve(verdicts.cells.size());
  for (const CellVerdict& cell : verdicts.cells) found.push_back(cell.verdict);
  using enum Verdict;
  EXPECT_THAT(found, testing::ElementsAre(kTie, kInconclusive, kInconclusive, kInconclusive, kWin));
  EXPECT_NEAR(verdicts.controls[0].error.value_or(0), 0.084, 0.001);
}

TEST(Verdicts, ExpectationsAreConfirmedOrRefuted) {
  MadeUpRun made({{kKernel, 2}, {kGemm, 1}, {kModel, 1, 0.1}});
  for (const char* level : {"kernel", "gemm", "model"})
    made.run.plan.claims[0].expected[level] = Verdict::kWin;
  EXPECT_EQ(made.cell(0).confirmed(), true);
  EXPECT_EQ(made.cell(1).confirmed(), false);
  EXPECT_EQ(made.cell(2).confirmed(), std::nullopt);
}

TEST(Roofline, TheNearerRoofBindsAndOneExceededIsFlagged) {
  const MadeUpRun made({{.level = kGemm, .candidate_gb_s = 15},
                        {.level = kGemm, .candidate_gb_s = 0.01},
                        {.level = kGemm, .candidate_gb_s = 30}});
  const auto result = [&](size_t index) {
    return made.cell(index).candidate_result.value_or(ArmResult{});
  };
  EXPECT_EQ(result(0).roof, "dram");
  EXPECT_EQ(result(0).roof_fraction, 0.75);
  EXPECT_EQ(result(1).roof, "avx2/dot");
  EXPECT_EQ(result(1).roof_fraction, 1.0 / 200);
  EXPECT_FALSE(made.cell(0).has_flag("above_roof"));
  EXPECT_TRUE(made.cell(2).has_flag("above_roof"));
}

TEST(Sweep, ReportsTheTokensFromWhichEveryCellWins) {
  const auto at = [](int64_t tokens, double ratio) {
    return test::MadeUpCell{.level = kGemm, .ratio = ratio, .axis = "tokens", .tokens = tokens};
  };
  EXPECT_EQ(MadeUpRun({{kGemm, 1.4}, at(2, 1.2), at(4, 1), at(8, 1.1)}).claim().wins_from_tokens,
            8);
  EXPECT_EQ(MadeUpRun({{kGemm, 1.4}}).claim().wins_from_tokens, std::nullopt);
}

TEST(Dominance, IsNeverByAnArmThatCrashedLater) {
  MadeUpRun made({{kKernel, 0.7}});
  ASSERT_EQ(made.claim().dominated_by, "baseline");
  made.run.records.failures.push_back({0, 0, "crashed"});
  EXPECT_EQ(made.claim().dominated_by, "");
}

TEST(Dominance, NeedsSpeedExactnessAndCoverage) {
  const auto dominator = [](double ratio, Exactness exactness, std::vector<std::string> features) {
    MadeUpRun made({{kKernel, ratio}});
    made.run.arms["candidate"].features = {"avx2", "avx_vnni"};
    made.run.arms["baseline"].features = std::move(features);
    made.run.arms["baseline"].exactness = exactness;
    return made.claim().dominated_by;
  };
  EXPECT_EQ(dominator(0.7, Exactness::kExact, {"ssse3"}), "baseline");
  EXPECT_EQ(dominator(1.0, Exactness::kExact, {"ssse3"}), "");
  EXPECT_EQ(dominator(0.7, Exactness::kReordered, {"ssse3"}), "");
  EXPECT_EQ(dominator(0.7, Exactness::kExact, {"avx2", "avx512_vnni"}), "");
}

TEST(QualityGates, FailTrainedWeightsOnlyUnlessLogitsAreNotFinite) {
  const auto verdict = [](bool synthetic, double kl, bool finite = true) {
    MadeUpRun made({{kModel, 2}});
    made.run.plan.cells[0].workload.model().synthetic = synthetic;
    made.run.plan.cells[0].quality.tokens = 8;
    made.run.records.quality = {
        {0, Quality{.arms = {ArmQuality{true, {1e-4}, {9}}, ArmQuality{finite, {kl}, {9}}},
                    .pairs = {{0, 1}}}}};
    return made.cell(0).verdict;
  };
  EXPECT_EQ(verdict(false, 9e-4), Verdict::kWin);
  EXPECT_EQ(verdict(false, 11e-4), Verdict::kWrong);
  EXPECT_EQ(verdict(true, 11e-4), Verdict::kWin);
  EXPECT_EQ(verdict(true, 0, false), Verdict::kWrong);
}

TEST(QualityGates, EachOptionalGateCanFail) {
  const QualityResult quality{.baseline = {true, {0.01, 0.1, 0.99}, {10}},
                              .candidate = {true, {0.02, 0.3, 0.9}, {11}}};
  EXPECT_EQ(failed_gate(quality, {}), "");
  EXPECT_THAT(failed_gate(quality, {.max_mean_kl = 0.015}), HasSubstr("mean KL"));
  EXPECT_THAT(failed_gate(quality, {.max_worst_kl = 0.2}), HasSubstr("worst KL"));
  EXPECT_THAT(failed_gate(quality, {.min_top_agreement = 0.95}), HasSubstr("top-token"));
  EXPECT_THAT(failed_gate(quality, {.max_perplexity_rise = 0.05}), HasSubstr("perplexity"));
}

}  // namespace
}  // namespace tb
