// The planner, with speeds that the tests choose.
#include "plan/planner.h"

#include <gmock/gmock.h>

#include "execute/progress.h"

namespace tb {
namespace {

constexpr size_t kPlannedRing = size_t{128} << 20;

Plan plan_of(const std::string& head, double macs_per_second, double memory = 64e9,
             const std::string& claims =
                 "[[claim]]\nbaseline = 'q8_0/ref@scalar'\ncandidate = 'q8_0/dot@scalar'") {
  const Request request = resolve_request(
      {parse_scenario("phases = 'prefill'\n" + head + "\n" + claims, "s.toml")}, {.threads = {1}});
  std::map<std::string, ArmSpeed> speeds;
  for (const auto& [id, arm] : request.arms) {
    if (arm.runnable())
      speeds[id] = {{Phase::kDecode, macs_per_second}, {Phase::kPrefill, macs_per_second}};
  }
  return make_plan(request, Costs(request, speeds, kPlannedRing), memory);
}

TEST(Planner, EveryLevelAndPhaseCarriesOneControl) {
  const Plan plan = plan_of("", 50e9);
  EXPECT_EQ(plan.passes, 10);
  ASSERT_EQ(plan.controls.size(), 3U);
  for (const Claim& control : plan.controls) {
    const Comparison& pair = control.comparisons[0];
    EXPECT_EQ(plan.cells[pair.cell].arms[pair.candidate],
              (CellArm{"q8_0/ref@scalar", Instance::kControl}));
  }
}

TEST(Planner, ATargetsCellsAreUncutAndShareTheirWeights) {
  const Plan plan = plan_of("levels = 'gemm'\ngemm.tokens = [256, 2]\ntime_limit = 1e5", 1e9, 64e9,
                            "[[claim]]\nbaseline = ['q8_0/ref@scalar', 'q8_0/dot@scalar']\n"
                            "candidate = 'q8_0/dot@scalar:slower-5'\ntarget = 2");
  ASSERT_EQ(plan.cells.size(), 2U);
  EXPECT_EQ(plan.cells[0].workload.gemm().rows, plan.cells[0].workload.gemm().whole_rows);
  EXPECT_EQ(plan.cells[1].arms.size(), 3U);
  EXPECT_EQ(plan.cells[0].group, 0);
  EXPECT_EQ(plan.cells[1].group, 0);
  EXPECT_TRUE(plan.cells[0].is_in_pass(9));
  EXPECT_FALSE(plan.cells[1].is_in_pass(5));
  EXPECT_EQ(plan.controls.at(0).baseline, "q8_0/dot@scalar:slower-5");
}

TEST(Planner, AModelIsWholeIfItFitsAndOtherwiseASliceBeyondTheCaches) {
  const auto layers = [](const std::string& head, double speed) {
    return plan_of("levels = 'model'\n" + head, speed).cells[0].workload.model().layers;
  };
  EXPECT_EQ(layers("model.seconds = 100", 50e9), 16);
  EXPECT_EQ(layers("", 50e9), 2);  // 164 MB
  EXPECT_EQ(layers("budget = 'quick'\nmodel.seconds = 100", 50e9), 2);
  EXPECT_EQ(layers("", 4e9), 1);
  EXPECT_EQ(layers("model.layers = 5", 50e9), 5);
}

TEST(Planner, ASlowArmGetsANarrowerLayerAndKeepsItsPasses) {
  EXPECT_EQ(plan_of("levels = 'gemm'", 50e9).cells[0].workload.gemm().rows, 8192);
  const Plan slow = plan_of("levels = 'gemm'", 3e9);
  EXPECT_EQ(slow.cells[0].workload.gemm().rows, 512);
  EXPECT_EQ(slow.passes, 10);
}

TEST(Planner, ACellBeyondMemoryOrTheTimeLimitSaysWhatItNeeds) {
  const auto skipped = [](const Plan& plan) { return plan.claims[0].comparisons[0].skipped; };
  EXPECT_THAT(skipped(plan_of("levels = 'model'\nmodel.layers = 'all'", 500e9, 1e9)),
              testing::ContainsRegex(
                  "too little memory: it needs [23]\\.[0-9] GB and 1.0 GB are available"));
  EXPECT_THAT(skipped(plan_of("levels = 'model'\ntime_limit = 5", 50e9)),
              testing::HasSubstr("over the time limit of 5 s"));
}

TEST(Planner, ClaimsOfOneWorkloadShareACellAndAnArmCanFaceItself) {
  const Plan plan = plan_of("levels = 'kernel'", 50e9, 64e9,
                            "[[claim]]\nbaseline = 'q8_0/ref@scalar'\ncandidate = ['dot@scalar', "
                            "'ref@scalar', 'dot@i8mm', 'dot@avx512vnni']");
  ASSERT_EQ(plan.cells.size(), 1U);
  const Comparison& itself = plan.claims[1].comparisons[0];
  EXPECT_EQ(plan.cells[0].arms[itself.candidate].instance, Instance::kTwin);
  // No CPU has both of the last two tiers.
  EXPECT_FALSE(plan.claims[2].comparisons[0].timed() && plan.claims[3].comparisons[0].timed());
}

TEST(Costs, OnlyARoutedDecodePaysForARehearsalAsOneBatch) {
  const auto cost_of_a_slow_batch = [](const std::string& model) {
    const std::string arm = "q8_0/dot@scalar";
    const Request request = resolve_request(
        {parse_scenario("[[claim]]\nbaseline = '" + arm + "'\ncandidate = '" + arm + "'",
                        "s.toml")},
        {});
    Cell cell;
    cell.workload.format = "q8_0";
    cell.workload.tokens = 16;
    cell.workload.shape =
        ModelShape{.model = model, .experts = shape_config(model).experts, .layers = 2};
    cell.arms = {{arm, Instance::kOwn}};
    const auto seconds = [&](double prefill) {
      const ArmSpeed speed = {{Phase::kDecode, 10e9}, {Phase::kPrefill, prefill}};
      return Costs(request, {{arm, speed}}, kPlannedRing).visit_seconds(cell);
    };
    return seconds(1e9) - seconds(10e9);
  };
  EXPECT_EQ(cost_of_a_slow_batch("llama-3.2-1b"), 0);
  EXPECT_GT(cost_of_a_slow_batch("qwen3-30b-a3b"), 1);
}

TEST(Progress, TheTimeLeftFollowsThePaceSoFar) {
  EXPECT_DOUBLE_EQ(seconds_left(100, 0, 0), 100);
  EXPECT_NEAR(seconds_left(100, 50, 100), 100, 2);
  EXPECT_EQ(seconds_left(100, 100, 130), 0);
}

}  // namespace
}  // namespace tb
