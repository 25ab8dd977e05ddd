#include "proof/parity_oracle.h"

#include <cstring>
#include <numeric>

#include "formats/half.h"
#include "formats/rounding.h"

namespace tb {
namespace {

// Each block's largest magnitude. It is at least the block's scales, because a kernel's offset
// term is in proportion to them even if every weight is 0. One below the least f16 counts as that.
std::vector<float> block_peaks(const Format& format, const Row& row,
                               const std::vector<float>& values) {
  std::vector<float> peaks(values.size() / format.block_elements);
  for (size_t b = 0; b < peaks.size(); ++b) {
    peaks[b] = largest_magnitude(&values[b * format.block_elements], format.block_elements);
    if (format.largest_byte_scale != nullptr) {
      peaks[b] =
          std::max({peaks[b], format.largest_byte_scale(&row[b * format.block_bytes]), 0x1p-24F});
    }
    for (const int offset : format.half_offsets) {
      Half scale{};
      std::memcpy(&scale, &row[b * format.block_bytes + offset], sizeof scale);
      peaks[b] = std::max(peaks[b], std::fabs(to_float(scale)));
    }
  }
  return peaks;
}

// In eight chains of additions, which run side by side.
template <class Term>
double sum_of(size_t count, const Term& term) {
  std::array<double, 8> sums{};
  size_t i = 0;
  for (; i + sums.size() <= count; i += sums.size()) {
#pragma GCC unroll 8
    for (size_t chain = 0; chain < sums.size(); ++chain) sums[chain] += term(i + chain);
  }
  for (; i < count; ++i) sums[0] += term(i);
  return std::accumulate(sums.begin(), sums.end(), 0.0);
}

struct TokenValues {
  TokenValues(const Format& format, const Row& row, size_t block)
      : values(decoded(format, row)),
        peak(largest_magnitude(values.data(), static_cast<int>(values.size()))) {
    for (size_t first = 0; first < values.size(); first += block) {
      const float* x = &values[first];
      magnitudes.push_back(sum_of(block, [&](size_t i) { return std::fabs(x[i]); }));
      squares.push_back(sum_of(block, [&](size_t i) { return double{x[i]} * x[i]; }));
      if (format.rounded_sum == nullptr) continue;
      // A kernel may multiply the weights' minimum by the stored sum or by the true one.
      const double stored = format.rounded_sum(&row[first / block * format.block_bytes]);
      const double error = std::fabs(stored - sum_of(block, [&](size_t i) { return x[i]; }));
      magnitudes.back() += error / rounding_tolerance(std::ssize(values));
    }
  }

  std::vector<float> values;
  float peak;
  std::vector<double> magnitudes;  // summed over each block of the weights
  std::vector<double> squares;
};

}  // namespace

std::vector<float> decoded(const Format& format, const Row& row) {
  std::vector<float> values((row.size() - format.row_header_bytes) / format.block_bytes *
                            format.block_elements);
  format.dequantize(row.data(), values.data(), std::ssize(values));
  return values;
}

ExpectedResults expected_results(const KernelFormats& formats, const Operands& operands) {
  std::vector<TokenValues> tokens;
  tokens.reserve(operands.tokens.distinct.size());
  for (const Row& token : operands.tokens.distinct)
    tokens.emplace_back(formats.activations, token, formats.weights.block_elements);

  ExpectedResults results(tokens.size());
  for (const Row& row : operands.weights.distinct) {
    const std::vector<float> values = decoded(formats.weights, row);
    const std::vector<float> peaks = block_peaks(formats.weights, row, values);
    for (size_t t = 0; t < tokens.size(); ++t) {
      const TokenValues& token = tokens[t];
      Expected& expected = results[t].emplace_back(Expected{
          0, sum_of(values.size(), [&](size_t i) { return double{values[i]} * token.values[i]; })});
      expected.reference =
          formats.reference != nullptr
              ? formats.reference(row.data(), operands.tokens.distinct[t].data(), operands.k)
              : static_cast<float>(expected.sum);
      expected.largest_product = double{std::ranges::max(peaks)} * token.peak;
      for (size_t b = 0; b < peaks.size(); ++b) {
        expected.magnitude += peaks[b] * token.magnitudes[b];
        expected.squares += peaks[b] * token.squares[b] * peaks[b];
      }
    }
  }
  return results;
}

// One rounding for every 16 elements, and 32 more for scales, offsets and the last reduction.
double rounding_tolerance(int64_t k) {
  return std::min(2e-5, (32 + static_cast<double>(k) / 16) * 0x1p-24);
}

}  // namespace tb
