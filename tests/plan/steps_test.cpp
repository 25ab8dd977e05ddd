// What is left to do after some records.
#include "plan/steps.h"

#include <gmock/gmock.h>

#include "judge/evidence.h"
#include "judge/made_up_run.h"
#include "records/limits.h"

namespace tb {
namespace {

std::vector<int> cells_to_visit(const Run& run) {
  std::vector<int> cells;
  for (const Step& step : pending_steps(run, 0)) {
    if (step.kind == Step::Kind::kVisit) cells.push_back(step.cell);
  }
  return cells;
}

TEST(Steps, AWrongVariantIsTimedNoMoreWhileOtherClaimsAndTheirControlsGoOn) {
  test::MadeUpRun made({{Level::kKernel}, {Level::kGemm}});
  made.add_control({Level::kKernel});
  made.add_control({Level::kGemm});
  tb::Run& run = made.run;
  run.records.visits.clear();
  EXPECT_THAT(cells_to_visit(run), testing::UnorderedElementsAre(0, 1, 2, 3));

  run.records.failures = {{0, 1, "gives a wrong result"}};
  EXPECT_THAT(pending_steps(run, 1), testing::IsEmpty());

  run.arms["third"] = {.variant = "third"};
  run.plan.cells[1].arms.push_back({"third"});
  run.plan.claims.push_back({"s", "baseline", "third", Phase::kPrefill, {}, {{1, 0, 2}}});
  EXPECT_THAT(cells_to_visit(run), testing::UnorderedElementsAre(1, 3));
  EXPECT_NE(Evidence(run).failure(1, 1), nullptr);
  EXPECT_EQ(Evidence(run).failure(1, 2), nullptr);
}

TEST(Steps, TheLastPassMeasuresAnExceededRoofAgainAFewTimesOrUntilItHolds) {
  tb::Run run = test::MadeUpRun({{.level = Level::kGemm, .candidate_gb_s = 21.2}}).run;
  const int last = run.plan.passes - 1;
  RoofSamples again = run.records.roofs.front();
  again.pass = last;
  for (int repeat = 0; repeat < kMostRoofRepeats; ++repeat) {
    run.records.roofs.push_back(again);
    EXPECT_THAT(pending_steps(run, last),
                testing::ElementsAre(testing::Field(&Step::kind, Step::Kind::kRoofs)));
  }
  run.records.roofs.push_back(again);
  EXPECT_THAT(pending_steps(run, last), testing::IsEmpty());

  run.records.roofs.resize(2);
  run.records.roofs.back().roofs.bandwidth[0].gb_s = 22;
  EXPECT_THAT(pending_steps(run, last), testing::IsEmpty());
}

}  // namespace
}  // namespace tb
