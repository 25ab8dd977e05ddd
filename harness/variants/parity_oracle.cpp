#include "variants/parity_oracle.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "formats/catalogue.h"
#include "formats/half.h"
#include "formats/rounding.h"

namespace tb {
namespace {

std::vector<float> dequantized(const Format& format, const Row& row, int64_t k) {
  std::vector<float> values(k);
  format.dequantize(row.data(), values.data(), k);
  return values;
}

// At least the block's scale, to which an offset is in proportion even if every weight is 0.
std::vector<float> block_peaks(const Format& format, const Row& row,
                               const std::vector<float>& values) {
  std::vector<float> peaks(values.size() / format.block_elements);
  for (size_t b = 0; b < peaks.size(); ++b) {
    peaks[b] = largest_magnitude(&values[b * format.block_elements], format.block_elements);
    for (const int offset : format.half_offsets) {
      Half scale{};
      std::memcpy(&scale, &row[b * format.block_bytes + offset], sizeof scale);
      peaks[b] = std::max(peaks[b], std::fabs(to_float(scale)));
    }
  }
  return peaks;
}

}  // namespace

std::vector<std::vector<Expected>> expected_results(const tb_kernel& kernel,
                                                    const Operands& operands) {
  const Format& weights = *find_format(kernel.weight_format);
  const Format& activations = *find_format(kernel.activation_format);
  const ReferenceDot reference = find_reference_dot(weights, activations);
  std::vector<std::vector<float>> tokens;
  tokens.reserve(operands.tokens.distinct.size());
  for (const Row& token : operands.tokens.distinct) {
    tokens.push_back(dequantized(activations, token, operands.k));
  }

  std::vector<std::vector<Expected>> results(tokens.size());
  for (const Row& row : operands.weights.distinct) {
    const std::vector<float> values = dequantized(weights, row, operands.k);
    const std::vector<float> peaks = block_peaks(weights, row, values);
    for (size_t t = 0; t < tokens.size(); ++t) {
      Expected expected{reference(row.data(), operands.tokens.distinct[t].data(), operands.k)};
      size_t i = 0;
      for (const double peak : peaks) {
        for (const size_t end = i + weights.block_elements; i < end; ++i) {
          expected.sum += static_cast<double>(values[i]) * tokens[t][i];
          expected.magnitude += peak * std::fabs(tokens[t][i]);
          expected.squares += peak * tokens[t][i] * peak * tokens[t][i];
        }
      }
      results[t].push_back(expected);
    }
  }
  return results;
}

// One rounding for every 16 elements, and 32 more for scales, offsets and the last reduction.
double rounding_tolerance(int64_t k) {
  return std::min(2e-5, (32 + static_cast<double>(k) / 16) * 0x1p-24);
}

}  // namespace tb
