#include "ggml/float_parity.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "model/synthetic.h"

namespace tb {
namespace {

constexpr int64_t kSmallestGroup = 32;
constexpr int kPeakCode = 127;
constexpr double kRoundingDeviation = 1.0 / 440;  // of rounding to 8 bits, as a share of the peak

// Of ours. A build may add up floats in their own precision, so those get its moderate samples.
bool is_integer_format(const Format& weights) {
  return weights.has_kernels() && weights.block_elements > 1;
}

// Only weights with a minimum use the sums of Q8_1, without which it is Q8_0.
const Format& known_activations(const Format& weights, std::string_view name) {
  if (is_integer_format(weights)) return *find_format(weights.usual_activations);
  return *find_format(name == "q8_0" || name == "q8_1" ? "q8_0" : name == "q8_k" ? name : "f32");
}

// Rounding errs both ways, and a wrong scale does not. This is the least-squares factor between
// the results and their expected values, less 1.
class GainError {
 public:
  void add(double result, const Expected& expected) {
    if (expected.squares == 0 || !counted_.insert(&expected).second) return;
    products_ += (result - expected.sum) * expected.sum / expected.squares;
    squares_ += expected.sum * expected.sum / expected.squares;
  }

  [[nodiscard]] double value() const { return products_ / squares_; }
  [[nodiscard]] bool is_significant() const {
    return std::fabs(value()) > std::max(0.002, 7 * kRoundingDeviation / std::sqrt(squares_));
  }

 private:
  std::set<const Expected*> counted_;  // a case repeats its rows
  double products_ = 0;
  double squares_ = 0;
};

}  // namespace

FloatParity::FloatParity(const Format& format, std::string_view activations, uint64_t seed,
                         bool row_scales)
    : format_(format),
      activations_(known_activations(format, activations)),
      formats_(format, activations_, find_reference_dot(format, activations_)),
      row_scales_(row_scales),
      source_(formats_, derive_seed(seed, "data")),
      random_(derive_seed(seed, "tokens")) {}

// Rounding a block's weights to 8 bits moves each by at most 1/254 of their peak. On extreme data
// all can err alike; elsewhere this is 7 deviations.
double FloatParity::requantizing_limit(const ParityCase& shape, const Expected& expected) const {
  const bool extreme = shape.data == DataKind::kExtreme;
  const auto k = static_cast<double>(shape.k);
  if (row_scales_) return expected.largest_product * (extreme ? k / 127 : std::sqrt(k) / 64);
  return extreme ? expected.magnitude / 254 : std::sqrt(expected.squares) / 64;
}

RowList FloatParity::rows_from_samples(const ParityCase& shape) {
  constexpr int64_t kMostDistinct = 19;
  RowList rows;
  for (int64_t i = 0; i < shape.rows; ++i) {
    rows.order.push_back(i < kMostDistinct ? i : random_.below(kMostDistinct));
    if (i < kMostDistinct)
      rows.distinct.push_back(sample_row(format_, shape.data, shape.k, random_));
  }
  return rows;
}

// A quantizer that we do not know may have any groups, up to a whole row, or be none. So there is
// one scale, every fourth code is the peak, and nothing needs rounding.
Row FloatParity::make_exact_token(DataKind data, int64_t k, std::vector<float>& values) {
  values.resize(k);
  for (int64_t first = 0; first < k; first += 4) {
    const int64_t peak = first + static_cast<int64_t>(random_.below(4));
    for (int64_t i = first; i < first + 4; ++i) {
      const auto code =
          data == DataKind::kExtreme || i == peak ? kPeakCode : random_.below(kPeakCode);
      values[i] = static_cast<float>(code) / (random_.below(2) == 0 ? 64.0F : -64.0F);
    }
  }
  const auto bytes = std::as_bytes(std::span(values));
  return {bytes.begin(), bytes.end()};
}

// Scales are powers of two, which every scale type holds, and each 32 codes include the peak.
Row FloatParity::make_token(DataKind data, int64_t k, std::vector<float>& values) {
  if (activations_.encode == nullptr) return make_exact_token(data, k, values);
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
  const ParityCase stacked{shape.data, shape.rows * experts, shape.k, shape.tokens};
  if (is_integer_format(format_)) {
    operands.quantized = source_.make(stacked);
  } else {
    constexpr int64_t kDistinctTokens = 5;
    operands.quantized = {shape.k, rows_from_samples(stacked), {std::vector<Row>(kDistinctTokens)}};
    for (int64_t t = 0; t < shape.tokens; ++t)
      operands.quantized.tokens.order.push_back(
          t < kDistinctTokens ? t : random_.below(kDistinctTokens));
  }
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
  GainError gain;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    const int64_t slot = i / shape.rows;
    const int64_t token = slot / operands.routing.used;
    const int64_t row = operands.routing.ids[slot] * shape.rows + i % shape.rows;
    const Expected& expected =
        all_expected[quantized.tokens.order[token]][quantized.weights.order[row]];
    ++parity.results;
    gain.add(results[i], expected);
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
  if (shape.data != DataKind::kQuantized || row_scales_ || !gain.is_significant()) return true;
  proof.requantizes = false;
  proof.failure = Failure::kWrongValue;
  proof.reason = fmt::format("{} on {}: the results are {:.4f} times those of float64", route,
                             shape.describe(), 1 + gain.value());
  return false;
}

}  // namespace tb
