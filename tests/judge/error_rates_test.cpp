#include "judge/error_rates.h"

#include <gmock/gmock.h>

#include "arms/parse.h"
#include "judge/made_up_run.h"
#include "render/error_report.h"

namespace tb {
namespace {

// Each cell compares the baseline with itself under the suffix of the same position.
Run made_up_self_check(test::MadeUpRun made_up, const std::vector<std::string>& suffixes) {
  Run& run = made_up.run;
  const Claim all = run.plan.claims.front();
  run.plan.claims.clear();
  for (size_t i = 0; i < suffixes.size(); ++i) {
    const std::string candidate = "baseline" + suffixes[i];
    run.arms[candidate] = run.arms["baseline"];
    run.arms[candidate].id = parse_arm(candidate);
    run.plan.claims.push_back({"s", "baseline", candidate, all.phase, {}, {all.comparisons.at(i)}});
  }
  return run;
}

TEST(ErrorRates, EqualArmsAreCountedByLevelAndKindOfPair) {
  const auto run = made_up_self_check({{.ratio = 1},
                                       {.ratio = 1.05},
                                       {.ratio = 0.95, .tokens = 8},
                                       {.level = Level::kModel, .spread = 0.1}},
                                      {"", ":repacked", "+g++", ""});
  const ErrorRates rates = tally_errors(run, judge(run));
  ASSERT_EQ(rates.rows.size(), 5U);
  EXPECT_EQ(rates.rows[0].phase, Phase::kPrefill);
  EXPECT_EQ(rates.rows[0].workloads, 2);
  EXPECT_EQ(rates.rows[0].equal.false_verdicts, (Rate{2, 3}));
  EXPECT_EQ(rates.rows[3].equal.ties, (Rate{0, 1}));
  EXPECT_EQ(rates.rows[4].equal.ties, (Rate{1, 4}));
  EXPECT_EQ(rates.by_pair.at("same").false_verdicts, (Rate{0, 2}));
  EXPECT_EQ(rates.by_pair.at("repacked").false_verdicts, (Rate{1, 1}));
  EXPECT_EQ(rates.by_pair.at("recompiled").false_verdicts, (Rate{1, 1}));
  EXPECT_EQ(kernel_seconds_per_arm(run), 2.5);
  EXPECT_THAT(error_report_text(run, rates), testing::HasSubstr("2 of 4    50.0% [15.0, 85.0]"));
}

TEST(ErrorRates, OnlyALossFindsAPlantedSlowdown) {
  const auto run =
      made_up_self_check({{.ratio = 1 / 1.05}, {.ratio = 1 / 1.05, .spread = 0.1}, {.ratio = 1.1}},
                         {":slower-5", ":slower-5", ":slower-10"});
  const ErrorRow all = tally_errors(run, judge(run)).rows.back();
  EXPECT_EQ(all.planted.at(5).found, (Rate{1, 2}));
  EXPECT_NEAR(all.planted.at(5).mean_size(), 0.05, 1e-9);
  EXPECT_EQ(all.planted.at(10).found, (Rate{0, 1}));
  EXPECT_EQ(all.equal.ties.total, 0);
}

TEST(ErrorRates, ANoisyControlCostsTiesAndAFailedCellIsInNoRate) {
  test::MadeUpRun made_up{{.ratio = 1}, {.ratio = 1}};
  made_up.add_control({.ratio = 1.06});
  made_up.run.records.failures.push_back({1, -1, "too little memory"});
  const auto run = made_up_self_check(made_up, {"", ""});
  const ErrorRates rates = tally_errors(run, judge(run));
  EXPECT_EQ(rates.rows.back().equal.ties, (Rate{0, 1}));
  EXPECT_EQ(rates.noisy_controls, (Rate{1, 1}));
  EXPECT_EQ(rates.unmeasured, 1);
}

}  // namespace
}  // namespace tb
