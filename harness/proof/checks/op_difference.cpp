#include "proof/checks/op_difference.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace tb {
namespace {

// One element may err by so many times the limit on all.
constexpr double kOneElement = 8;
// A shorter row's size says too little about what was summed to make it.
constexpr int64_t kShortestScaledRow = 16;

// The limit on the root mean square of the relative errors.
double error_limit(const OpShape& node) {
  constexpr double kHalves = 2e-3;  // builds round to F16 on the way, and look GELU up in a table
  constexpr double kBytes = 0.012;  // and beside a quantized operand, to 8 bits
  // Attention may add its values up in F16.
  if (node.op == kFlashAttention) return kBytes + 2.5e-4 * std::sqrt(node.sources[1].sizes[1]);
  // An angle in F32 loses digits as the position grows.
  if (node.op == "ROPE") return kHalves + 1e-7 * node.sources[1].values.high;
  const auto is_coarse = [](const Operand& operand) {
    const std::string& name = operand.format;
    return !name.empty() && name != "f32" && name != "f16" && name != "i32" && name != "i64";
  };
  const bool decodes = node.op == "GET_ROWS";
  return is_coarse(node.result) || (!decodes && std::ranges::any_of(node.sources, is_coarse))
             ? kBytes
             : kHalves;
}

double finite_rms(std::span<const float> values) {
  double squares = 0;
  for (const double value : values) squares += std::isfinite(value) ? value * value : 0;
  return std::sqrt(squares / static_cast<double>(values.size()));
}

}  // namespace

std::string op_difference(const OpShape& node, const DenseOperand& expected,
                          const DenseOperand& result) {
  const double limit = error_limit(node);
  const int64_t length = expected.sizes[0];
  const double overall = finite_rms(expected.values);
  double count = 0;
  double squares = 0;
  double leaning = 0;  // errors times their expected values
  for (int64_t row = 0; row < expected.rows(); ++row) {
    const auto wanted = std::span(expected.values).subspan(row * length, length);
    const double size = length < kShortestScaledRow ? overall : finite_rms(wanted);
    for (int64_t i = 0; i < length; ++i) {
      const double value = result.values[row * length + i];
      // What an op leaves unwritten is NaN in both.
      if (std::isnan(value) ? std::isnan(wanted[i]) : std::isinf(value) && value == wanted[i])
        continue;
      const double error = value - wanted[i];
      if (!std::isfinite(error) ||
          std::fabs(error) > kOneElement * limit * (size + std::fabs(wanted[i])))
        return fmt::format("element {} of row {} is {:.7g}, not {:.7g}", i, row, value, wanted[i]);
      if (size == 0) continue;
      ++count;
      squares += error * error / (size * size);
      leaning += error * wanted[i] / (size * size);
    }
  }
  if (count == 0) return {};
  // Rounding errs both ways, so a wrong factor shows far below the limit.
  if (std::fabs(leaning / count) > limit * (0.25 + 5 / std::sqrt(count)))
    return fmt::format("the results are {:.4f} times what they should be", 1 + leaning / count);
  const double error = std::sqrt(squares / count);
  if (error <= limit) return {};
  return fmt::format("the results err by {:.2g}%, where rounding explains {:.2g}%", 100 * error,
                     100 * limit);
}

}  // namespace tb
