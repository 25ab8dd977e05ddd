// Each cause of a fading, in records made up to show it alone.
#include <gmock/gmock.h>

#include "judge/made_up_run.h"
#include "render/summary.h"

namespace tb {
namespace {

using enum Level;
using test::MadeUpRun;
using testing::HasSubstr;

const StepTimes kAllMultiplying = {{{"multiply", "q8_0", "feed_forward"}, 1}};
const StepTimes kMostlyAnotherFormat = {{{"multiply", "q8_0", "feed_forward"}, 0.2},
                                        {{"multiply", "q4_k", "projection"}, 0.8}};

TEST(Why, BothArmsAtTheBandwidthRoof) {
  const ClaimVerdict claim =
      MadeUpRun({{kKernel, 1.3}, {kGemm, 1, 0.002, kAllMultiplying, kAllMultiplying, 18.6}})
          .claim();
  EXPECT_EQ(claim.cause, Cause::kBandwidth);
  EXPECT_THAT(claim.why, HasSubstr("93% of the dram roof (20.0 GB/s)"));
}

TEST(Why, FurtherBelowTheRoofOnlyIfTheKernelsSpeedCouldNotBeFed) {
  const auto cause = [](int kernel_threads) {
    return MadeUpRun({{.level = kKernel, .ratio = 2, .threads = kernel_threads},
                      {.level = kGemm, .ratio = 1, .candidate_gb_s = 12}})
        .claim()
        .cause;
  };
  EXPECT_EQ(cause(1), Cause::kBandwidth);  // two threads at one's speed would need 24 GB/s
  EXPECT_EQ(cause(2), Cause::kUnexplained);
}

TEST(Why, PreparationEatsTheGain) {
  const StepTimes preparing = {{{"multiply", "q8_0", "feed_forward"}, 0.5},
                               {{"prepare", "q8_0", "feed_forward"}, 0.5}};
  const ClaimVerdict claim =
      MadeUpRun({{kKernel, 2}, {kGemm, 1, 0.002, kAllMultiplying, preparing}}).claim();
  EXPECT_EQ(claim.cause, Cause::kPreparation);
  EXPECT_THAT(claim.why, HasSubstr("without it the ratio is 2.00x"));
}

TEST(Why, PreparationLosesWhereNothingWon) {
  const test::MadeUpCell gemm = {
      kGemm,
      0.8,
      0.002,
      kAllMultiplying,
      {{{"multiply", "q8_0", "feed_forward"}, 0.8}, {{"prepare", "q8_0", "feed_forward"}, 0.2}}};
  const test::MadeUpCell tie = {kKernel, 1};
  const test::MadeUpCell undecided = {kKernel, 1, 0.05};
  for (const MadeUpRun& made :
       {MadeUpRun({gemm}), MadeUpRun({tie, gemm}), MadeUpRun({undecided, gemm})}) {
    EXPECT_EQ(made.claim().outcome, Outcome::kNegative);
    EXPECT_EQ(made.claim().cause, Cause::kPreparation);
    EXPECT_THAT(made.claim().why, HasSubstr("20% of the candidate's time at gemm"));
  }
  EXPECT_EQ(MadeUpRun({{kKernel, 0.8}, gemm}).claim().cause, Cause::kNoGain);
  EXPECT_EQ(MadeUpRun({{kGemm, 0.8, 0.002, kAllMultiplying, kAllMultiplying}}).claim().cause,
            Cause::kNoGain);
}

TEST(Why, PlainCodeLosesToAnotherEngine) {
  const test::MadeUpCell model = {
      kModel,
      0.08,
      0.002,
      {},
      {{{"plain", "q5_0", "projection"}, 0.98}, {{"multiply", "q8_0", "head"}, 0.02}}};
  EXPECT_EQ(MadeUpRun({model}).claim().cause, Cause::kPlainCode);
  EXPECT_EQ(MadeUpRun({{kGemm, 1.5}, model}).claim().cause, Cause::kPlainCode);
}

TEST(Why, ARoofThatAKernelExceedsIsNoReasonUntilItIsMeasuredHigher) {
  // 17 GB/s over the call is 21.25 while it multiplies.
  const StepTimes profile = {{{"multiply", "q8_0", "feed_forward"}, 0.8}, {{"activation"}, 0.2}};
  MadeUpRun made({{kKernel, 1.3}, {kGemm, 1, 0.002, profile, profile, 17}});
  std::vector<RoofSamples>& roofs = made.run.records.roofs;
  roofs.resize(4, roofs.front());
  EXPECT_EQ(made.claim().cause, Cause::kUnexplained);
  EXPECT_THAT(made.claim().why, testing::Not(HasSubstr("roof")));
  EXPECT_TRUE(made.cell(1).has_flag("above_roof"));

  roofs.resize(5, roofs.front());
  roofs[3].roofs.bandwidth[0].gb_s = 40;
  roofs[4].roofs.bandwidth[0].gb_s = 25;
  EXPECT_THAT(made.claim().why, HasSubstr("85% of the dram roof (25.0 GB/s)"));
  EXPECT_FALSE(made.cell(1).has_flag("above_roof"));
}

TEST(Why, NorIsARoofThatAnotherCellExceeds) {
  const MadeUpRun made({{.level = kGemm, .candidate_gb_s = 18},
                        {.level = kGemm, .candidate_gb_s = 21.2, .axis = "tokens"}});
  EXPECT_EQ(made.claim().cause, Cause::kNoGain);
  EXPECT_THAT(made.claim().why, testing::Not(HasSubstr("roof")));
  EXPECT_THAT(cells_text(judge(made.run)), HasSubstr("GMAC/s, above the dram roof"));
}

TEST(Why, AFormatOfFewTensorsIsDilutedEvenWhileItWins) {
  const MadeUpRun made({{kKernel, 2}, {kGemm, 2}, {kModel, 1.1, 0.002, kMostlyAnotherFormat}});
  EXPECT_EQ(made.claim().outcome, Outcome::kSurvives);
  EXPECT_EQ(made.claim().cause, Cause::kAmdahl);
  EXPECT_NEAR(made.cell(2).predicted_ratio.value_or(0), 1 / 0.9, 1e-9);
  EXPECT_NEAR(made.cell(2).replaced_share.value_or(0), 0.2, 1e-9);
}

TEST(Why, AMissedPredictionIsUnexplained) {
  const ClaimVerdict claim =
      MadeUpRun({{kKernel, 2}, {kGemm, 2}, {kModel, 0.9, 0.002, kMostlyAnotherFormat}}).claim();
  EXPECT_EQ(claim.cause, Cause::kUnexplained);
  EXPECT_THAT(claim.why, HasSubstr("the profile predicts 1.11x"));
}

TEST(Why, ACellBeyondItsPredictionIsFlaggedEvenIfNothingFades) {
  const auto flagged = [](double ratio) {
    return MadeUpRun({{kGemm, 2}, {kModel, ratio, 0.002, kAllMultiplying}})
        .cell(1)
        .has_flag("unexplained");
  };
  EXPECT_FALSE(flagged(2.2));
  EXPECT_TRUE(flagged(2.3));
}

TEST(Why, ANearPredictionThatForeseesNoFadingExplainsNone) {
  EXPECT_EQ(MadeUpRun({{kKernel, 1.08}, {kGemm, 1.08}, {kModel, 1, 0.002, kAllMultiplying}})
                .claim()
                .cause,
            Cause::kUnexplained);
}

TEST(Why, ThePredictionUsesTheGemmCellOfTheNearestBatch) {
  const MadeUpRun made(
      {{.level = kGemm, .ratio = 3, .tokens = 256},
       {.level = kGemm, .ratio = 1.5, .axis = "tokens", .tokens = 8},
       {.level = kModel, .ratio = 1.5, .baseline_profile = kAllMultiplying, .tokens = 4}});
  EXPECT_NEAR(made.cell(2).predicted_ratio.value_or(0), 1.5, 1e-9);
}

TEST(Why, TooFewTokensPerExpert) {
  const MadeUpRun made(
      {{kKernel, 2},
       {.level = kGemm, .ratio = 1, .tokens_per_expert = 12},
       {.level = kGemm, .ratio = 1.9, .axis = "tokens", .tokens = 512, .tokens_per_expert = 48}});
  EXPECT_EQ(made.claim().cause, Cause::kTokensPerExpert);
  EXPECT_THAT(made.claim().why, HasSubstr("12.0 on average, where 48 gave 1.90x"));
}

TEST(Why, LostToThreading) {
  const MadeUpRun made(
      {{kKernel, 2}, {kGemm, 1}, {.level = kGemm, .ratio = 1.9, .axis = "threads", .threads = 1}});
  EXPECT_EQ(made.claim().cause, Cause::kThreading);
}

TEST(Why, WithNoEvidenceItSaysSo) {
  EXPECT_EQ(MadeUpRun({{kKernel, 2}, {kGemm, 1}}).claim().cause, Cause::kUnexplained);
}

}  // namespace
}  // namespace tb
