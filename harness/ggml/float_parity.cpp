#include "ggml/float_parity.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstring>

namespace tb {
namespace {

constexpr int64_t kSmallestGroup = 32;
constexpr int kPeakCode = 127;

// Rounding a block's weights to 8 bits moves each by at most 1/254 of their peak, with a deviation
// of 1/440. On extreme data all can err alike; elsewhere this is 7 deviations.
double requantizing_limit(const ParityCase& shape, const Expected& expected) {
  return shape.data == DataKind::kExtreme ? expected.magnitude / 254
                                          : std::sqrt(expected.squares) / 64;
}

}  // namespace

FloatParity::FloatParity(const Format& format, uint64_t seed)
    : format_(format),
      activations_(*find_format(format.usual_activations)),
      // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are string literals
      formats_{.weight_format = format.name.data(), .activation_format = activations_.name.data()},
      source_(formats_, derive_seed(seed, "data")),
      random_(derive_seed(seed, "tokens")) {}

// Scales are powers of two, which every scale type holds, and each 32 codes include the peak.
Row FloatParity::make_token(DataKind data, int64_t k, std::vector<float>& values) {
  const auto draw = [&](int64_t bound) { return static_cast<int>(random_.below(bound)); };
  std::vector<float> scales(k / activations_.scale_group);
  for (float& scale : scales)
    scale = std::ldexp(1.0F, data == DataKind::kHeavyTailed ? 2 - draw(13) : -6 - draw(2));
  std::vector<int8_t> codes(k);
  values.resize(k);
  for (int64_t first = 0; first < k; first += kSmallestGroup) {
    const int64_t peak = first + draw(kSmallestGroup);
    const int signs = draw(3);  // of peaks: all high, all low, or at random
    for (int64_t i = first; i < first + kSmallestGroup; ++i) {
      const bool is_peak = data == DataKind::kExtreme || i == peak;
      const int sign = 1 - 2 * (signs == 2 ? draw(2) : signs);
      const int code = is_peak ? sign * kPeakCode : draw(2 * kPeakCode - 1) - (kPeakCode - 1);
      // Off the grid, so that a quantizer that rounds otherwise is caught too.
      const double offset = is_peak ? 0 : 0.8 * (random_.uniform() - 0.5);
      codes[i] = static_cast<int8_t>(code);
      values[i] = static_cast<float>(code + offset) * scales[i / activations_.scale_group];
    }
  }
  Row row(activations_.row_bytes(k));
  activations_.encode(codes.data(), scales.data(), row.data(), k);
  return row;
}

FloatOperands FloatParity::make(const ParityCase& shape, int64_t experts) {
  FloatOperands operands;
  operands.quantized = source_.make({shape.data, shape.rows * experts, shape.k, shape.tokens});
  operands.routing =
      uniform_routing(experts, std::min<int64_t>(experts, 2), shape.tokens, random_.next());
  operands.weights = {.format = &format_, .k = shape.k, .rows = shape.rows, .count = experts};
  auto* next = weights_.reserve<std::byte>(operands.weights.bytes());
  operands.weights.data = next;
  const RowList& rows = operands.quantized.weights;
  for (const uint32_t row : rows.order) next = std::ranges::copy(rows.distinct[row], next).out;

  RowList& tokens = operands.quantized.tokens;
  std::vector<std::vector<float>> values(tokens.distinct.size());
  for (size_t t = 0; t < values.size(); ++t)
    tokens.distinct[t] = make_token(shape.data, shape.k, values[t]);
  for (const uint32_t token : tokens.order)
    operands.input.insert(operands.input.end(), values[token].begin(), values[token].end());
  return operands;
}

void FloatParity::check(const std::string& name, const ParityCase& shape, int64_t experts,
                        const Multiply& multiply) {
  ++parity_.cases;
  const FloatOperands operands = make(shape, experts);
  const auto expected = expected_results(formats_, operands.quantized);
  const std::vector<float> results = multiply(operands);
  for (int64_t slot = 0; slot < std::ssize(operands.routing.ids); ++slot) {
    const int64_t token = slot / operands.routing.used;
    const auto& of_token = expected[operands.quantized.tokens.order[token]];
    for (int64_t r = 0; r < shape.rows; ++r) {
      const int64_t row = operands.routing.ids[slot] * shape.rows + r;
      judge(shape, results[slot * shape.rows + r], of_token[operands.quantized.weights.order[row]],
            [&] {
              return fmt::format("{} on {}: row {} of token {}", name, shape.describe(), r, token);
            });
    }
  }
}

void FloatParity::judge(const ParityCase& shape, float result, const Expected& expected,
                        const std::function<std::string()>& where) {
  ++parity_.results;
  parity_.differing += result != expected.reference ? 1 : 0;
  const double error = std::fabs(result - expected.sum);
  if (expected.magnitude > 0 && std::isfinite(error))
    parity_.worst_error = std::max(parity_.worst_error, error / expected.magnitude);
  if (error <= rounding_tolerance(shape.k) * expected.magnitude) return;
  const bool coarser = error <= requantizing_limit(shape, expected);
  std::string& first = coarser ? requantized_ : wrong_;
  if (first.empty())
    first = fmt::format("{} is {:.9g}; float64 gives {:.9g}", where(), result, expected.sum);
}

}  // namespace tb
