#include "ggml/float_parity.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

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

bool FloatParity::check(const std::string& route, const ParityCase& shape,
                        const FloatOperands& operands, std::span<const float> results,
                        Proof& proof) const {
  Parity& parity = proof.parity;
  ++parity.cases;
  const Operands& quantized = operands.quantized;
  const auto all_expected = expected_results(formats_, quantized);
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const int64_t slot = i / shape.rows;
    const int64_t token = slot / operands.routing.used;
    const int64_t row = operands.routing.ids[slot] * shape.rows + i % shape.rows;
    const Expected& expected =
        all_expected[quantized.tokens.order[token]][quantized.weights.order[row]];
    ++parity.results;
    parity.differing += results[i] != expected.reference ? 1 : 0;
    const double error = std::fabs(results[i] - expected.sum);
    if (expected.magnitude > 0 && std::isfinite(error))
      parity.worst_error = std::max(parity.worst_error, error / expected.magnitude);
    if (error <= rounding_tolerance(shape.k) * expected.magnitude) continue;

    const bool requantized = error <= requantizing_limit(shape, expected);
    if (requantized && proof.requantizes) continue;
    proof.requantizes = requantized;
    proof.reason =
        fmt::format("{} on {}: row {} of token {} is {:.9g}; float64 gives {:.9g}", route,
                    shape.describe(), i % shape.rows, token, results[i], expected.sum);
    if (requantized) continue;
    proof.failure = Failure::kWrongValue;
    return false;
  }
  return true;
}

}  // namespace tb
