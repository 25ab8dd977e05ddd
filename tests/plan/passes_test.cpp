// How a campaign copes with its workers, played by a script that does what each test needs.
#include "execute/passes.h"

#include <gmock/gmock.h>

#include "helpers/fixtures.h"
#include "judge/made_up_run.h"
#include "records/run_folder.h"

namespace tb {
namespace {

class Passes : public testing::Test {
 protected:
  Passes() {
    // A second claim, so that the cell can go on without the first one's candidate.
    run_.plan.cells[0].arms.push_back({"baseline", Instance::kTwin});
    run_.plan.cells[0].time_limit = 30;
    run_.plan.claims.push_back({"s", "baseline", "baseline", Phase::kPrefill, {}, {{0, 0, 2}}});
    run_.records.visits.clear();
    for (int pass = 1; pass < run_.plan.passes; ++pass) run_.records.roofs.push_back({pass});
  }

  // In `script`, `visit` reports the cell, with no samples of the candidate.
  void run_with(const std::string& script) {
    const ArmSamples timed{.ns = {5}};
    std::string line = record_line(Visit{.pass = 77, .arms = {timed, {}, timed}});
    line.pop_back();
    const std::string visit = "visit() { echo '" + replaced(line, "77", "'$stage'") + "'; }; ";
    run_passes(
        run_, dir_.path(),
        {"sh", "-c", "ulimit -c 0; folder=$1 stage=$2 running=$3; " + visit + script, "worker"});
  }

  test::TempDir dir_;
  tb::Run run_ = test::MadeUpRun({{Level::kKernel}}).run;
};

TEST_F(Passes, AnArmThatCrashesIsWrongAndTheOthersCarryOn) {
  run_with(
      R"(grep -qs failure "$folder/samples.jsonl" || { printf '\2' >$running; kill -SEGV $$; }; visit)");
  const Verdicts verdicts = judge(load_run(dir_.path()));
  EXPECT_TRUE(verdicts.complete);
  EXPECT_EQ(verdicts.cells[0].verdict, Verdict::kWrong);
  EXPECT_THAT(verdicts.cells[0].reason, testing::StartsWith("candidate crashed with SIGSEGV"));
  EXPECT_EQ(verdicts.cells[1].passes, 5);
}

TEST_F(Passes, ATimeLimitStandsStillWhileTheWorkerIsStopped) {
  run_.plan.cells[0].time_limit = 1.5;
  run_with(
      R"([ -e "$folder/stopped" ] || { touch "$folder/stopped"; (sleep 2.5; kill -CONT $$) & kill -STOP $$; }; visit)");
  const tb::Run stored = load_run(dir_.path());
  EXPECT_TRUE(stored.records.failures.empty());
  EXPECT_EQ(stored.records.visits.size(), 5U);
}

TEST_F(Passes, ACellThatOverrunsIsNotRun) {
  run_.plan.cells[0].time_limit = 0.05;
  run_with("exec sleep 60");
  const CellVerdict cell = judge(load_run(dir_.path())).cells[0];
  EXPECT_EQ(cell.verdict, Verdict::kNotRun);
  EXPECT_THAT(cell.reason, testing::HasSubstr("time limit"));
}

TEST_F(Passes, AWorkerKilledFromOutsideBlamesNoArmAndLosesNothing) {
  EXPECT_THROW(run_with(R"(printf '\2' >$running; [ $stage -lt 2 ] || kill -KILL $$; visit)"),
               std::runtime_error);
  const tb::Run stored = load_run(dir_.path());
  EXPECT_FALSE(stored.complete);
  EXPECT_EQ(stored.records.visits.size(), 2U);
  EXPECT_TRUE(stored.records.failures.empty());
}

}  // namespace
}  // namespace tb
