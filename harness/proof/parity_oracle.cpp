#include "proof/parity_oracle.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numeric>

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

// In eight chains of additions, which run side by side. `count` is a multiple of 8.
template <class Term>
double sum_of(size_t count, const Term& term) {
  std::array<double, 8> sums{};
  for (size_t i = 0; i < count; i += sums.size()) {
#pragma GCC unroll 8
    for (size_t chain = 0; chain < sums.size(); ++chain) sums[chain] += term(i + chain);
  }
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

struct TokenValues {
  TokenValues(std::vector<float> all, size_t block) : values(std::move(all)) {
    for (size_t first = 0; first < values.size(); first += block) {
      const float* x = &values[first];
      magnitudes.push_back(sum_of(block, [&](size_t i) { return std::fabs(x[i]); }));
      squares.push_back(sum_of(block, [&](size_t i) { return double{x[i]} * x[i]; }));
    }
  }

  std::vector<float> values;
  std::vector<double> magnitudes;  // summed over each block of the weights
  std::vector<double> squares;
};

}  // namespace

std::vector<std::vector<Expected>> expected_results(const tb_kernel& kernel,
                                                    const Operands& operands) {
  const Format& weights = *find_format(kernel.weight_format);
  const Format& activations = *find_format(kernel.activation_format);
  const ReferenceDot reference = find_reference_dot(weights, activations);
  std::vector<TokenValues> tokens;
  tokens.reserve(operands.tokens.distinct.size());
  for (const Row& token : operands.tokens.distinct) {
    tokens.emplace_back(dequantized(activations, token, operands.k), weights.block_elements);
  }

  std::vector<std::vector<Expected>> results(tokens.size());
  for (const Row& row : operands.weights.distinct) {
    const std::vector<float> values = dequantized(weights, row, operands.k);
    const std::vector<float> peaks = block_peaks(weights, row, values);
    for (size_t t = 0; t < tokens.size(); ++t) {
      Expected expected{reference(row.data(), operands.tokens.distinct[t].data(), operands.k)};
      const TokenValues& token = tokens[t];
      expected.sum =
          sum_of(values.size(), [&](size_t i) { return double{values[i]} * token.values[i]; });
      for (size_t b = 0; b < peaks.size(); ++b) {
        expected.magnitude += peaks[b] * token.magnitudes[b];
        expected.squares += peaks[b] * token.squares[b] * peaks[b];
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
