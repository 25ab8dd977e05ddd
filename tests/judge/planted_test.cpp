// Causes planted in real kernels, really measured. The effects are several-fold, so no machine's
// noise changes the explanation.
#include <gtest/gtest.h>

#include "arms/variant/variant_arm.h"
#include "judge/verdicts.h"
#include "measure/sampler.h"
#include "variants/registry.h"

namespace tb {
namespace {

const Variant& honest_variant() {
  static const Variant variant = resolve_variant({.kernel = "dot"}, *find_format("q4_0"));
  return variant;
}

template <int kTimes>
void multiply_repeatedly(const tb_product* product) {
  for (int i = 0; i < kTimes; ++i) honest_variant().kernel->multiply(product);
}

template <int kTimes>
tb_kernel slowed_kernel() {
  tb_kernel kernel = *honest_variant().kernel;
  kernel.multiply = multiply_repeatedly<kTimes>;
  return kernel;
}

// Takes as long as multiplying by 8000 rows, several times the layer's own.
tb_kernel kernel_with_costly_preparation() {
  tb_kernel kernel = *honest_variant().kernel;
  kernel.prepared_bytes = [](int64_t, int64_t k) { return honest_variant().format->row_bytes(k); };
  kernel.prepare = [](tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
    float result = 0;
    const tb_product product{prepared, 1,       k, 0, 1, {end - begin, tokens.quantized + begin},
                             nullptr,  &result, 0};
    for (int row = 0; row < 8000; ++row) honest_variant().kernel->multiply(&product);
  };
  return kernel;
}

const Workload kPlantedKernel{
    .format = "q4_0", .regime = Regime::kL2, .shape = KernelShape{576, 256}};
const Workload kPlantedGemm{.format = "q4_0", .shape = GemmShape{576, 1536}};
// One feed-forward layer in twelve is in the format.
const Workload kPlantedModel{.format = "q4_0",
                             .tokens = 30,
                             .shape = ModelShape{.model = "smollm2-135m",
                                                 .layers = 30,
                                                 .expert_formats = {{"q4_0", 1}, {"q8_0", 11}},
                                                 .rest_format = "q8_0"}};

Verdicts measure_planted(const tb_kernel& baseline, const tb_kernel& candidate,
                         const std::vector<Workload>& workloads) {
  Run run{.scenarios = {{.name = "s"}},
          .plan = {.passes = 10, .claims = {{"s", "baseline", "candidate"}}}};
  for (const char* id : {"baseline", "candidate"}) run.arms[id] = {.variant = id};
  for (const Workload& workload : workloads) {
    const auto cell = static_cast<int>(run.plan.cells.size());
    run.plan.cells.push_back({"s", workload, {{"baseline"}, {"candidate"}}});
    run.plan.claims[0].comparisons.push_back({cell, 0, 1});
    Arena arena;
    CellResources resources(binding_of({}), arena);
    const auto arm_of = [&](const tb_kernel& kernel) {
      VariantUse choice{honest_variant()};
      choice.variant.kernel = &kernel;
      return make_variant_arm(choice, resources);
    };
    const auto first = arm_of(baseline);
    const auto second = arm_of(candidate);
    const auto trial = make_trial(workload, {}, resources);
    for (int pass = 0; pass < run.plan.passes; ++pass) {
      const Sampling sampling{.seconds_per_arm = 0.1, .seed = static_cast<uint64_t>(pass)};
      run.records.visits.push_back(
          {pass, cell, 0, sample_paired(*trial, std::vector{first.get(), second.get()}, sampling)});
    }
  }
  return judge(run);
}

TEST(Planted, AKernelSlowedFourfoldLosesByAboutThat) {
  const Verdicts verdicts =
      measure_planted(slowed_kernel<1>(), slowed_kernel<4>(), {kPlantedKernel});
  EXPECT_EQ(verdicts.cells[0].verdict, Verdict::kLoss);
  EXPECT_NEAR(verdicts.cells[0].ratio.value_or(0), 0.25, 0.1);
  EXPECT_EQ(verdicts.claims[0].outcome, Outcome::kNegative);
  EXPECT_EQ(verdicts.claims[0].cause, Cause::kNoGain);
}

TEST(Planted, CostlyPreparationIsBlamed) {
  const Verdicts verdicts = measure_planted(slowed_kernel<3>(), kernel_with_costly_preparation(),
                                            {kPlantedKernel, kPlantedGemm});
  EXPECT_EQ(verdicts.claims[0].survives_to, Level::kKernel);
  EXPECT_EQ(verdicts.claims[0].cause, Cause::kPreparation) << verdicts.claims[0].why;
}

TEST(Planted, AFormatOfFewTensorsIsBlamed) {
  const Verdicts verdicts = measure_planted(slowed_kernel<3>(), slowed_kernel<1>(),
                                            {kPlantedKernel, kPlantedGemm, kPlantedModel});
  EXPECT_EQ(verdicts.claims[0].cause, Cause::kAmdahl) << verdicts.claims[0].why;
}

}  // namespace
}  // namespace tb
