#include "proof/checks/estimate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "model/shared_code.h"
#include "support/sizes.h"

namespace tb {
namespace {

// Values share a scale in groups of at least the first size, and at most the second.
constexpr int64_t kGroup = 32;
constexpr int64_t kWidestGroup = 256;
// Rounding to steps of peak / 127 errs evenly within half a step.
constexpr float kVarianceAtUnitPeak = 1.0F / (127 * 127 * 12);
// Activations of one size, such as a row of Q1_0 embeddings, all round the same way. A sum then
// errs by up to half a step of itself, which this puts at six standard deviations.
constexpr float kSharedError = 1.0F / (2 * 127 * 6);
// Below this peak an f16 scale is subnormal, and the rounding error no longer shrinks with the
// peak.
constexpr float kLeastActivationPeak = 1e-3F;
// In standard deviations: for one element, and for the root mean square of a product.
constexpr double kElementLimit = 8;
constexpr double kOverallLimit = 2;
constexpr size_t kFewestForOverall = 64;
// This many decoded rows stay in L2 while the tokens stream past.
constexpr int64_t kPanelRows = 16;

// For each kGroup values, the squared peak of the `span` values that they lie among.
void squared_peaks(const float* values, int64_t k, int64_t span, float least, float* out) {
  for (int64_t first = 0; first < k; first += span) {
    const int64_t count = std::min(span, k - first);
    // Magnitudes order as their bits do, and compilers vectorize a maximum of integers.
    auto bits = std::bit_cast<int32_t>(least);
    for (int64_t i = first; i < first + count; ++i)
      bits = std::max(bits, std::bit_cast<int32_t>(values[i]) & INT32_MAX);
    const auto peak = std::bit_cast<float>(bits);
    out = std::fill_n(out, sizes::divide_up(count, kGroup), peak * peak);
  }
}

// Fills in the slots of one matrix. Each term of a sum errs by at most a weight's peak times an
// activation's rounding, or the reverse, so the variances are a product of the squared peaks.
void estimate_slots(const Tensor& weights, std::span<const float* const> all_inputs,
                    const std::vector<int64_t>& slots, bool row_scales, ThreadPool& pool,
                    Estimate& estimate) {
  const int64_t k = weights.k;
  const int64_t groups = sizes::divide_up(k, kGroup);
  const int64_t count = std::ssize(slots);
  std::vector<float> peaks(count * groups);
  std::vector<const void*> inputs;
  std::vector<const void*> input_peaks;
  for (int64_t i = 0; i < count; ++i) {
    squared_peaks(all_inputs[slots[i]], k, row_scales ? k : kWidestGroup, kLeastActivationPeak,
                  &peaks[i * groups]);
    inputs.push_back(all_inputs[slots[i]]);
    input_peaks.push_back(&peaks[i * groups]);
  }

  const int64_t span =
      row_scales ? k : sizes::round_up<int64_t>(weights.format->block_elements, kGroup);
  std::vector scratch(pool.size(), std::vector<float>(kPanelRows * (k + groups + 2 * count)));
  pool.for_each(sizes::divide_up(weights.rows, kPanelRows), [&](int64_t task, int thread) {
    const int64_t first = task * kPanelRows;
    const int64_t rows = std::min(kPanelRows, weights.rows - first);
    float* const panel = scratch[thread].data();
    float* const panel_peaks = panel + rows * k;
    float* const values = panel_peaks + rows * groups;
    float* const squares = values + rows * count;
    for (int64_t r = 0; r < rows; ++r) {
      weights.format->dequantize(weights.row(first + r), panel + r * k, k);
      squared_peaks(panel + r * k, k, span, 0, panel_peaks + r * groups);
    }
    model_ops().dots(panel, rows, k, inputs.data(), count, values, rows);
    model_ops().dots(panel_peaks, rows, groups, input_peaks.data(), count, squares, rows);
    for (int64_t i = 0; i < rows * count; ++i) {
      const int64_t at = slots[i / rows] * weights.rows + first + i % rows;
      estimate.values[at] = values[i];
      const float shared = kSharedError * values[i];
      estimate.variances[at] = squares[i] * kGroup * kVarianceAtUnitPeak + shared * shared;
    }
  });
}

}  // namespace

Estimate estimate_product(const Tensor& weights, std::span<const float* const> inputs,
                          std::span<const int32_t> matrices, ThreadPool& pool, bool row_scales) {
  const int64_t slots = std::ssize(inputs);
  Estimate estimate(describe_product(weights, slots), slots, weights.rows);
  std::map<int32_t, std::vector<int64_t>> slots_of_matrix;
  for (int64_t slot = 0; slot < slots; ++slot) slots_of_matrix[matrices[slot]].push_back(slot);
  for (const auto& [matrix, own] : slots_of_matrix)
    estimate_slots(one_matrix(weights, matrix), inputs, own, row_scales, pool, estimate);
  return estimate;
}

Estimate gated(Estimate gate, const Estimate& up) {
  constexpr float kSteepestSilu = 1.1F;
  gate.product = "the gating of " + up.product;
  for (size_t i = 0; i < gate.values.size(); ++i) {
    const float silu = gate.values[i] * sigmoid(gate.values[i]);
    // Where `up` is near 0, the two errors multiply.
    const float largest_up = std::fabs(up.values[i]) + 4 * std::sqrt(up.variances[i]);
    const float slope = kSteepestSilu * largest_up;
    gate.variances[i] = slope * slope * gate.variances[i] + silu * silu * up.variances[i];
    gate.values[i] = silu * up.values[i];
  }
  return gate;
}

Estimate summed_over_experts(const Estimate& slots, const Routing& routing) {
  const int64_t rows = slots.rows;
  Estimate sum(slots.product, routing.tokens(), rows);
  for (int64_t i = 0; i < std::ssize(slots.values); ++i) {
    const float share = routing.weights[i / rows];
    const int64_t at = i / rows / routing.used * rows + i % rows;
    sum.values[at] += share * slots.values[i];
    sum.variances[at] += share * share * slots.variances[i];
  }
  return sum;
}

void check_against(const Estimate& estimate, const float* results) {
  double squares = 0;
  for (int64_t i = 0; i < std::ssize(estimate.values); ++i) {
    const double error = results[i] - estimate.values[i];
    // An input that has overflowed has no right result.
    if (error == 0 || !std::isfinite(estimate.values[i] + estimate.variances[i])) continue;
    const double square = error * error / estimate.variances[i];
    if (std::isnan(square) || square > kElementLimit * kElementLimit) {
      throw_wrong_result(estimate.product, i % estimate.rows, i / estimate.rows, results[i],
                         estimate.values[i]);
    }
    squares += square;
  }
  const double overall = std::sqrt(squares / static_cast<double>(estimate.values.size()));
  if (estimate.values.size() < kFewestForOverall || overall <= kOverallLimit) return;
  throw ArmFault(fmt::format(
      "gives wrong results in {}: they err {:.1f} times as much as rounding to 8 bits could",
      estimate.product, overall));
}

}  // namespace tb
