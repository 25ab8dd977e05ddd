// A matrix product that an arm has computed, as the output checks take it.
#pragma once

#include <fmt/format.h>

#include <string>
#include <vector>

#include "model/arm_fault.h"
#include "model/tensor.h"

namespace tb {

struct ComputedProduct {
  Tensor weights;                    // one matrix, in plain rows
  std::vector<const float*> inputs;  // for each token, before it was quantized
  const float* out = nullptr;        // row r of token t is at [t * weights.rows + r]

  [[nodiscard]] int64_t tokens() const { return std::ssize(inputs); }
};

inline Tensor one_matrix(Tensor tensor, int64_t index) {
  tensor.data = tensor.row(index * tensor.rows);
  tensor.count = 1;
  return tensor;
}

// `values` holds rows of `k`.
inline std::vector<const float*> rows_of(const float* values, int64_t rows, int64_t k) {
  std::vector<const float*> pointers(rows);
  for (int64_t row = 0; row < rows; ++row) pointers[row] = values + row * k;
  return pointers;
}

// "blk.0.ffn_up.weight (q8_0, rows = 64, K = 4096, tokens = 32)"
inline std::string describe_product(const Tensor& weights, int64_t tokens) {
  return fmt::format("{} ({}, rows = {}, K = {}, tokens = {})",
                     weights.name.empty() ? "a product" : weights.name, weights.format->name,
                     weights.rows, weights.k, tokens);
}

[[noreturn]] inline void throw_wrong_result(const std::string& product, int64_t row, int64_t token,
                                            float result, double expected) {
  throw ArmFault(fmt::format("gives a wrong result in {}: row {} of token {} is {:.7g}, not {:.7g}",
                             product, row, token, result, expected));
}

}  // namespace tb
