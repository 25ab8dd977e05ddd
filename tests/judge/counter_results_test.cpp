#include "judge/counter_results.h"

#include <gmock/gmock.h>

#include "judge/made_up_run.h"
#include "records/run_folder.h"

namespace tb {
namespace {

// The candidate's call takes 1000 ns on two threads, for 1000 MACs and 1000 bytes.
class CounterResults : public testing::Test {
 protected:
  CounterResults() {
    run_.records.roofs[0].roofs.clocks = {{2, Placement::kSpread, 3.2}};
    run_.proofs["candidate"].trace.tile = {.k = 4096, .instructions_per_32_weights = 51.2};
    run_.plan.cells[0].workload.kernel().k = 4096;
  }

  template <class Change>
  void change_samples(Change change) {
    for (Visit& visit : run_.records.visits) {
      for (ArmSamples& arm : visit.arms) change(arm);
    }
  }

  [[nodiscard]] Json verdicts() const {
    Verdicts judged = judge(run_);
    add_counter_results(judged, run_);
    return test::json_of(judged);
  }

  [[nodiscard]] Json derived(int cell) const {
    return verdicts()["cells"][cell]["candidate_result"]["derived"];
  }

  tb::Run run_ = test::MadeUpRun({{Level::kKernel}, {Level::kModel}}).run;
};

TEST_F(CounterResults, CountedEventsComeBeforeTheClockAndTheTrace) {
  change_samples([](ArmSamples& arm) {
    arm.counters = {{"cycles", 5000}, {"instructions", 10000}, {"joules", 8}};
    arm.counter_times = {{"cycles", {2000, 2000}}};
  });
  Json expected = Json::parse(R"({"ipc": 2, "cycles_per_32_weights": 160,
      "instructions_per_32_weights": 320, "bytes_per_cycle": 0.2, "clock_ghz": 2.5,
      "joules_per_token": 0.25, "cycles_from": "pmu", "instructions_from": "pmu"})");
  EXPECT_EQ(derived(1), expected);
  expected.erase("joules_per_token");
  EXPECT_EQ(derived(0), expected);
}

TEST_F(CounterResults, WithoutAPmuTheTraceSpeaksForTheKernelLevelAlone) {
  EXPECT_EQ(derived(0), Json::parse(R"({"ipc": 0.25, "cycles_per_32_weights": 205,
      "instructions_per_32_weights": 51.2, "bytes_per_cycle": 0.156, "clock_ghz": 3.2,
      "cycles_from": "clock", "instructions_from": "trace"})"));
  EXPECT_EQ(derived(1), Json::parse(R"({"ipc": null, "cycles_per_32_weights": 205,
      "instructions_per_32_weights": null, "bytes_per_cycle": 0.156, "clock_ghz": 3.2,
      "joules_per_token": null, "cycles_from": "clock"})"));
}

TEST_F(CounterResults, TheTraceIsNotStretchedToACallUnlikeIt) {
  run_.arms["candidate"].tile_tokens = 4;
  EXPECT_EQ(derived(0)["instructions_from"], "trace");
  EXPECT_TRUE(derived(0)["ipc"].is_null());
  run_.plan.cells[0].workload.kernel().k = 256;
  EXPECT_TRUE(derived(0)["instructions_per_32_weights"].is_null());
}

TEST_F(CounterResults, EachMissingEventHasItsOwnReasonOnce) {
  run_.machine.counters = {
      {"cycles", {false, "no PMU"}}, {"instructions", {false, "no PMU"}}, {"fine", {true}}};
  run_.scenarios[0].events = {"typo", "late", "shared"};
  run_.records.roofs[0].uncounted = {{"typo", "check the name"}};
  change_samples([](ArmSamples& arm) {
    arm.counters = {{"fine", 0}};
    arm.counter_times = {{"late", {0, 0}}, {"shared", {10, 5}}};
  });
  Verdicts judged;
  add_counter_results(judged, run_);
  const auto lacks = [](const std::vector<std::string>& events, const char* reason) {
    return testing::FieldsAre(events, testing::HasSubstr(reason));
  };
  EXPECT_THAT(judged.uncounted, testing::ElementsAre(lacks({"cycles", "instructions"}, "no PMU"),
                                                     lacks({"typo"}, "check the name"),
                                                     lacks({"late"}, "too few samples"),
                                                     lacks({"shared"}, "part of the time")));
}

TEST_F(CounterResults, DisturbedSamplesAreSharesOfAllPasses) {
  run_.records.visits[0].arms[1].disturbed = {{"migration", {0, 2}}, {"throttling", {}}};
  run_.records.visits[1].arms[1].disturbed = {{"migration", {1}}};
  const Json cell = verdicts()["cells"][0];
  EXPECT_EQ(cell["candidate_result"]["disturbed"], Json({{"migration", 0.2}}));
  EXPECT_FALSE(cell["baseline_result"].contains("disturbed"));
}

TEST_F(CounterResults, StoredSamplesLeaveOutEmptyTables) {
  const Json arm = Json::parse(record_line(run_.records.visits[0]))["arms"][0];
  for (const char* table : {"counters", "profile", "counter_times", "disturbed", "path"})
    EXPECT_FALSE(arm.contains(table)) << arm;
}

}  // namespace
}  // namespace tb
