#include "measure/statistics.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/random.h"

namespace tb {
namespace {

TEST(Statistics, MedianOfOddAndEvenCounts) {
  EXPECT_EQ(median({3, 1, 2}), 2);
  EXPECT_EQ(median({4, 1, 2, 100}), 3);
}

TEST(Statistics, CriticalValuesMatchTheTables) {
  EXPECT_NEAR(t_critical(1), 12.706, 1e-3);
  EXPECT_NEAR(t_critical(2), 4.303, 1e-3);
  EXPECT_NEAR(t_critical(4), 2.776, 1e-3);
  EXPECT_NEAR(t_critical(9), 2.262, 1e-3);
  EXPECT_NEAR(t_critical(120), 1.980, 1e-3);
}

TEST(Statistics, PairingCancelsDriftAndTheMedianIgnoresAPreemptedRound) {
  const std::vector<double> baseline = {20, 40, 30, 20, 60};
  const std::vector<double> candidate = {10, 20, 15, 900, 30};
  EXPECT_DOUBLE_EQ(median_log_ratio(baseline, candidate), std::log(2));
}

TEST(Statistics, OnePassGivesNoInterval) { EXPECT_FALSE(ratio_over_passes(std::vector{0.1})); }

TEST(Statistics, TheIntervalCoversTheTruthNineteenTimesInTwenty) {
  constexpr int kTrials = 4000;
  Random random(7);
  int covered = 0;
  for (int trial = 0; trial < kTrials; ++trial) {
    std::vector<double> passes(5);
    for (double& pass : passes) pass = std::log(1.5) + 0.05 * random.normal();
    const Ratio ratio = ratio_over_passes(passes).value_or(Ratio{});
    covered += ratio.low < 1.5 && 1.5 < ratio.high ? 1 : 0;
  }
  EXPECT_NEAR(static_cast<double>(covered) / kTrials, 0.95, 0.012);
}

TEST(Statistics, WilsonIntervalsMatchTheirClosedForms) {
  EXPECT_EQ(wilson_interval(0, 200)[0], 0);
  EXPECT_NEAR(wilson_interval(0, 200)[1], 3.8415 / 203.8415, 1e-6);
  EXPECT_NEAR(wilson_interval(20, 20)[0], 20 / 23.8415, 1e-5);
  EXPECT_NEAR(wilson_interval(5, 10)[0], 0.2366, 1e-4);
}

}  // namespace
}  // namespace tb
