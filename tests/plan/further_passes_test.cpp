#include "plan/further_passes.h"

#include <gmock/gmock.h>

#include <random>

#include "judge/made_up_run.h"
#include "judge/rules.h"
#include "plan/steps.h"

namespace tb {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Each visit takes a second.
Run with_further_passes(std::initializer_list<test::MadeUpCell> cells) {
  Run run = test::MadeUpRun(cells).run;
  for (Cell& cell : run.plan.cells) cell.time_limit = 180;
  allow_further_passes(run.plan);
  return run;
}

void add_passes(Run& run, int cell, int from, int to, double ratio) {
  for (int pass = from; pass < to; ++pass)
    run.records.visits.push_back({pass, cell, 1, {{.ns = {1000 * ratio}}, {.ns = {1000}}}});
}

TEST(FurtherPasses, GoToUndecidedHeadlineCellsUntilTheNextLookDecidesThem) {
  tb::Run run = with_further_passes({{.level = Level::kKernel, .ratio = 1.5},
                                     {.level = Level::kGemm, .spread = 0.02},
                                     {.level = Level::kGemm, .spread = 0.02, .axis = "tokens"}});
  EXPECT_EQ(judge(run).cells[1].verdict, Verdict::kInconclusive);
  EXPECT_THAT(cells_in_further_pass(Evidence(run), 5), ElementsAre(1));
  // Between two looks the passes go on, whatever they have shown so far.
  add_passes(run, 1, 5, 9, 1);
  EXPECT_THAT(pending_steps(run, 9), ElementsAre(testing::Field(&Step::cell, 1)));
  add_passes(run, 1, 9, 10, 1);
  EXPECT_THAT(pending_steps(run, 10), IsEmpty());
  EXPECT_EQ(judge(run).cells[1].verdict, Verdict::kTie);
  EXPECT_EQ(judge(run).cells[1].passes, 10);
}

TEST(FurtherPasses, CountInTheTimeLeftUpToTheNextLook) {
  tb::Run run = with_further_passes({{.level = Level::kGemm, .spread = 0.02}});
  run.plan.cells[0].estimated_seconds = 2;
  EXPECT_EQ(estimated_seconds(run), 5 * 2);
  add_passes(run, 0, 5, 8, 1);
  EXPECT_EQ(estimated_seconds(run), 2 * 2);
  add_passes(run, 0, 8, 10, 1);
  EXPECT_EQ(estimated_seconds(run), 0);
}

TEST(FurtherPasses, KeepToTheirTimeAndTakeTheCheapestCellsFirst) {
  tb::Run run = with_further_passes(
      {{.level = Level::kGemm, .spread = 0.1}, {.level = Level::kModel, .spread = 0.1}});
  EXPECT_THAT(cells_in_further_pass(Evidence(run), 5), ElementsAre(0, 1));
  for (Visit& visit : run.records.visits) visit.seconds = visit.cell == 0 ? 10 : 1;
  EXPECT_THAT(cells_in_further_pass(Evidence(run), 5), ElementsAre(1));
  run.plan.cells[1].time_limit = 15;
  EXPECT_THAT(cells_in_further_pass(Evidence(run), 5), IsEmpty());
}

// The worst case: it goes on for as long as the interval holds the truth.
TEST(FurtherPasses, TheIntervalsOfAllLooksHoldTogetherInNineteenRunsOfTwenty) {
  constexpr int kRuns = 20000;
  constexpr int kPlanned = 5;
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): a test must repeat
  std::normal_distribution<double> noise(0, 0.03);
  const auto share_that_errs = [&](bool shared_out) {
    int errors = 0;
    for (int i = 0; i < kRuns; ++i) {
      std::vector<double> passes;
      errors += std::ranges::any_of(
                    kLooks,
                    [&](const Look& look) {
                      const int count = look.planned_passes * kPlanned;
                      while (std::ssize(passes) < count) passes.push_back(noise(random));
                      const Ratio ratio = *ratio_over_passes(
                          passes, shared_out ? error_rate_after(count, kPlanned) : kErrorRate);
                      return ratio.low > 1 || ratio.high < 1;
                    })
                    ? 1
                    : 0;
    }
    return static_cast<double>(errors) / kRuns;
  };
  EXPECT_LT(share_that_errs(true), 0.052);
  EXPECT_GT(share_that_errs(false), 0.1);
}

}  // namespace
}  // namespace tb
