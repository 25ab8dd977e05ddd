#include "proof/checks/projection.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "model/multiply.h"
#include "model/shared_code.h"
#include "model/weight_store.h"
#include "proof/parity_oracle.h"
#include "support/random.h"

namespace tb {
namespace {

// A row stands out if its sum is off by this share of the typical sum. Float rounding gives about
// 1e-6. One element that is just outside parity's tolerance gives 5e-5 among 256 tokens.
constexpr double kSuspectError = 1e-5;
// Float64 sums are slow, so only this many of the worst rows get them.
constexpr size_t kMostSuspects = 16;

// The tokens as the reference quantizes them.
struct QuantizedTokens {
  std::vector<Row> rows;
  std::vector<float> values;    // those rows dequantized
  std::vector<double> factors;  // of each token in the random sum
};

QuantizedTokens quantized_tokens(const ComputedProduct& product, const Format& format,
                                 uint64_t seed, ThreadPool& pool) {
  const int64_t k = product.weights.k;
  QuantizedTokens tokens{std::vector(product.tokens(), Row(format.row_bytes(k))),
                         std::vector<float>(product.tokens() * k),
                         std::vector<double>(product.tokens())};
  Random random(seed);
  for (double& factor : tokens.factors)
    factor = (random.below(2) == 0 ? 1 : -1) * (1 + random.uniform());
  share_out(pool, product.tokens(), k, [&](int64_t t) {
    float* const values = &tokens.values[t * k];
    format.quantize(product.inputs[t], tokens.rows[t].data(), k);
    format.dequantize(tokens.rows[t].data(), values, k);
    // A trained model's tokens differ in size a thousandfold, so each is divided by its norm. One
    // that has overflowed has no right result, and is left out.
    const double norm = std::sqrt(std::transform_reduce(values, values + k, values, 0.0));
    tokens.factors[t] = std::isfinite(norm) ? tokens.factors[t] / (norm > 0 ? norm : 1) : 0;
  });
  return tokens;
}

// `values` holds a row of `length` for each factor.
std::vector<double> weighted_sum(const float* values, int64_t length,
                                 const std::vector<double>& factors) {
  std::vector<double> sum(length);
  for (const double factor : factors) {
    if (factor != 0) {
      for (int64_t i = 0; i < length; ++i) sum[i] += factor * values[i];
    }
    values += length;
  }
  return sum;
}

std::vector<float> times(const Tensor& weights, const std::vector<double>& vector,
                         ThreadPool& pool) {
  const std::vector<float> floats(vector.begin(), vector.end());
  const Matrix matrix = bind_plain(weights);
  std::vector<float> out(weights.rows);
  Multiplier(pool).multiply(floats.data(), 1, std::array{Product{&matrix, out.data()}});
  return out;
}

// The worst first.
std::vector<int64_t> suspect_rows(const std::vector<double>& sums,
                                  const std::vector<float>& expected) {
  double squares = 0;
  for (const double value : expected) squares += std::isfinite(value) ? value * value : 0;
  const double limit = kSuspectError * std::sqrt(squares / static_cast<double>(sums.size()));
  const auto error = [&](int64_t row) {
    return std::isfinite(sums[row]) ? std::fabs(sums[row] - expected[row]) : INFINITY;
  };
  std::vector<int64_t> rows;
  for (int64_t row = 0; row < std::ssize(sums); ++row) {
    if (std::isfinite(expected[row]) && error(row) > limit) rows.push_back(row);
  }
  std::ranges::sort(rows, std::greater(), error);
  rows.resize(std::min(rows.size(), kMostSuspects));
  return rows;
}

void check_in_float64(const ComputedProduct& product, const tb_kernel& kernel,
                      const std::vector<int64_t>& rows, std::vector<Row> tokens) {
  const Tensor& weights = product.weights;
  Operands operands{.k = weights.k, .tokens = {.distinct = std::move(tokens)}};
  for (const int64_t row : rows)
    operands.weights.distinct.emplace_back(weights.row(row), weights.row(row + 1));
  const ExpectedResults expected = expected_results(kernel, operands);
  for (size_t i = 0; i < rows.size(); ++i) {
    for (int64_t t = 0; t < product.tokens(); ++t) {
      const Expected& right = expected[t][i];
      const float result = product.out[t * weights.rows + rows[i]];
      if (!std::isfinite(right.reference) ||
          std::fabs(result - right.sum) <= rounding_tolerance(weights.k) * right.magnitude) {
        continue;
      }
      throw_wrong_result(describe_product(weights, product.tokens()), rows[i], t, result,
                         right.sum);
    }
  }
}

}  // namespace

void check_by_projection(const ComputedProduct& product, const tb_kernel& kernel, uint64_t seed,
                         ThreadPool& pool) {
  const Tensor& weights = product.weights;
  QuantizedTokens tokens =
      quantized_tokens(product, *find_format(kernel.activation_format), seed, pool);
  const std::vector<int64_t> suspects = suspect_rows(
      weighted_sum(product.out, weights.rows, tokens.factors),
      times(weights, weighted_sum(tokens.values.data(), weights.k, tokens.factors), pool));
  if (!suspects.empty()) check_in_float64(product, kernel, suspects, std::move(tokens.rows));
}

void check_slots_by_projection(const Tensor& weights, std::span<const float* const> inputs,
                               std::span<const int32_t> matrices, const float* results,
                               const tb_kernel& kernel, uint64_t seed, ThreadPool& pool) {
  for (int32_t matrix = 0; matrix < weights.count; ++matrix) {
    ComputedProduct product{.weights = one_matrix(weights, matrix)};
    std::vector<float> gathered;
    for (size_t slot = 0; slot < matrices.size(); ++slot) {
      if (matrices[slot] != matrix) continue;
      product.inputs.push_back(inputs[slot]);
      gathered.insert(gathered.end(), results + slot * weights.rows,
                      results + (slot + 1) * weights.rows);
    }
    product.out = gathered.data();
    if (product.tokens() > 0) check_by_projection(product, kernel, seed + matrix, pool);
  }
}

}  // namespace tb
