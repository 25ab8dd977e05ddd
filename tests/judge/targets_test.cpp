// Targets, on runs with made-up times.
#include <gmock/gmock.h>

#include <cmath>

#include "judge/retirement.h"
#include "render/markdown.h"
#include "render/summary.h"
#include "render/target_table.h"

namespace tb {
namespace {

using testing::HasSubstr;

// A candidate of 1000 ns, the cell's first arm, against rivals that take so many times as long.
Run race_of(const Goal& goal, const std::vector<double>& ratios, double spread = 0.002) {
  constexpr int kPasses = 5;
  Run run{.scenarios = {{.name = "s"}}};
  run.plan.targets = {{goal}};
  run.plan.passes = kPasses;
  run.plan.cells = {{"s", {.format = "q8_0", .shape = GemmShape{}}, {{"ours"}}}};
  run.arms["ours"] = {.variant = "ours"};
  for (int place = 1; place <= std::ssize(ratios); ++place) {
    const std::string id = "rival" + std::to_string(place);
    run.arms[id] = {.id = {.kernel = id}, .variant = id, .source_hash = id};
    run.plan.cells[0].arms.push_back({id});
    run.plan.claims.push_back({"s", id, "ours", Phase::kDecode, {}, {{0, place, 0}}});
    run.plan.targets[0].claims.push_back(place - 1);
  }
  run.records.roofs = {{0, {{{Regime::kDram, {1}, 20}}}}};
  const Work work{.macs = 1000, .bytes = 19200, .plain_bytes = 16000};
  for (int pass = 0; pass < kPasses; ++pass) {
    Visit visit{.pass = pass, .arms = {{.ns = std::vector(3, 1000.0), .work = work}}};
    for (const double ratio : ratios) {
      const double ns = 1000 * ratio * std::exp(spread * (pass - 2));
      visit.arms.push_back({.ns = std::vector(3, ns), .work = work});
    }
    run.records.visits.push_back(std::move(visit));
  }
  return run;
}

Attainment status_in(const Run& run) { return judge(run).targets.at(0).status; }

TEST(Targets, TheFastestRivalDecidesWhateverItsExactness) {
  tb::Run run = race_of({.ratio = 1.4}, {3, 1.3, 2});
  run.arms["rival2"].exactness = Exactness::kRequantized;
  const Verdicts verdicts = judge(run);
  ASSERT_EQ(verdicts.targets.size(), 1U);
  EXPECT_EQ(verdicts.targets[0].status, Attainment::kMissed);
  EXPECT_NEAR(verdicts.cell_of(verdicts.targets[0]).ratio.value_or(0), 1.3, 1e-9);
  EXPECT_THAT(summary_text(run, verdicts), HasSubstr("rival2, requantized\n"));
  EXPECT_THAT(targets_text(run, verdicts), testing::Not(HasSubstr("rival1")));
  EXPECT_THAT(markdown_text(run, verdicts), HasSubstr("| ours | 1.4x | missed | 1.30x"));
}

TEST(Targets, TheWholeIntervalMustReachTheTarget) {
  EXPECT_EQ(status_in(race_of({.ratio = 1.4}, {3, 1.45})), Attainment::kMet);
  EXPECT_EQ(status_in(race_of({.ratio = 1.4}, {3, 1.45}, 0.05)), Attainment::kOpen);
  EXPECT_EQ(status_in(race_of({.no_loss = true}, {0.99})), Attainment::kMet);
  EXPECT_EQ(status_in(race_of({.no_loss = true}, {0.99}, 0.05)), Attainment::kOpen);
  EXPECT_EQ(status_in(race_of({.no_loss = true}, {0.96}, 0.01)), Attainment::kMissed);
}

TEST(Targets, ARequantizedOrWrongCandidateMeetsNone) {
  tb::Run run = race_of({.ratio = 1.4}, {3});
  run.arms["ours"].exactness = Exactness::kRequantized;
  EXPECT_EQ(status_in(run), Attainment::kNotCounted);
  run.records.failures = {{0, 0, "crashed"}};
  EXPECT_EQ(status_in(run), Attainment::kMissed);
}

TEST(Targets, ARivalThatDidNotRunIsNamed) {
  tb::Run run = race_of({.ratio = 1.4}, {1, 3});
  const auto leave_out = [&](int rival) {
    run.arms[run.plan.claims[rival].baseline].unavailable = "it was not given";
    run.plan.claims[rival].comparisons = {{}};
  };
  leave_out(0);
  EXPECT_EQ(status_in(run), Attainment::kMet);
  EXPECT_THAT(summary_text(run, judge(run)), HasSubstr("it was not given"));
  leave_out(1);
  EXPECT_EQ(status_in(run), Attainment::kNotRun);
}

TEST(Targets, NoneIsMetWhileAWrongRivalMayBeTheFastest) {
  tb::Run run = race_of({.ratio = 1.4}, {1, 3, 9});
  run.records.failures = {{0, 1, "crashed"}};
  EXPECT_EQ(status_in(run), Attainment::kOpen);
  EXPECT_THAT(summary_text(run, judge(run)), HasSubstr("rival1 crashed"));

  run = race_of({.ratio = 1.4}, {3, 9});
  run.records.failures = {{0, 2, "crashed"}};  // but it was clearly slower than rival1
  EXPECT_EQ(status_in(run), Attainment::kMet);
  run.records.failures.clear();
  run.proofs["rival2"] = {.status = ProofStatus::kFail};
  run.plan.claims[1].comparisons = {{}};
  EXPECT_EQ(status_in(run), Attainment::kOpen);
  run.plan.targets[0].goal = {.ratio = 4};
  EXPECT_EQ(status_in(run), Attainment::kMissed);
}

TEST(Targets, ARivalThatIsWrongElsewhereMustStillBeBeaten) {
  const auto against = [](double ratio, double check_ms) {
    tb::Run run = race_of({.ratio = 1.4}, {ratio, 9});
    run.proofs["rival1"] = {.status = ProofStatus::kFail, .failure = Failure::kWrongValue};
    for (ArmSamples& arm : run.records.visits.front().arms) arm.check_ms = check_ms;
    return run;
  };
  const tb::Run run = against(2, 1);
  EXPECT_EQ(status_in(run), Attainment::kMet);
  EXPECT_EQ(judge(run).cells.front().verdict, Verdict::kWrong);
  EXPECT_FALSE(is_retired(Evidence(run), 0, 2));
  EXPECT_THAT(summary_text(run, judge(run)), HasSubstr("wrong elsewhere"));
  EXPECT_EQ(status_in(against(1.1, 1)), Attainment::kOpen);
  EXPECT_EQ(status_in(against(2, 0)), Attainment::kOpen);  // its output was not checked
}

TEST(Targets, ARivalOfTheSameCodeIsNoLoss) {
  tb::Run run = race_of({.no_loss = true}, {0.95});
  run.arms["rival1"].variant = "ours";
  EXPECT_EQ(status_in(run), Attainment::kMet);
}

TEST(Targets, NoShareOfAnExceededRoofIsMet) {
  EXPECT_EQ(status_in(race_of({.roof_fraction = 0.75}, {0.5})), Attainment::kOpen);
}

TEST(Targets, TheRoofCountsPlainBytesAndIsNeverLowered) {
  tb::Run run = race_of({.no_loss = true, .roof_fraction = 0.85}, {2});
  const auto fraction_beside = [&](double gb_s) {
    for (Visit& visit : run.records.visits) visit.dram_gb_s = gb_s;
    return judge(run).targets.at(0).roof_fraction.value_or(0);
  };
  EXPECT_NEAR(fraction_beside(32), 0.5, 1e-9);
  EXPECT_NEAR(fraction_beside(16), 0.8, 1e-9);  // its packed bytes would give 0.96
  EXPECT_EQ(status_in(run), Attainment::kMissed);
  EXPECT_NEAR(judge(run).targets.at(0).packed_size.value_or(0), 1.2, 1e-9);
  EXPECT_EQ(status_in(race_of({.roof_fraction = 0.75}, {0.97})), Attainment::kMet);
}

TEST(Targets, OnlyAClearlySlowerRivalRetires) {
  tb::Run run = race_of({.ratio = 1.4}, {2, 2.1, 3});
  const auto retired = [&](int place) { return is_retired(Evidence(run), 0, place); };
  EXPECT_TRUE(retired(2));  // 5% behind, in all of five passes
  run.records.visits[1].arms[2].ns.assign(3, 1900);
  for (int pass = 2; pass < 5; ++pass) run.records.visits[pass].arms[3].ns.clear();
  EXPECT_THAT((std::array{retired(0), retired(1), retired(2), retired(3)}),
              testing::ElementsAre(false, false, false, true));
  EXPECT_TRUE(judge(run).targets.at(0).rivals.back().retired);

  run.plan.targets[0].claims.pop_back();  // an ordinary claim needs all its passes
  EXPECT_FALSE(retired(3));
  run.plan.targets[0].claims.push_back(2);
  run.records.visits.resize(1);
  EXPECT_FALSE(retired(3));
}

}  // namespace
}  // namespace tb
