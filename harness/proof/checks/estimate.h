// The output check of code that quantizes activations in its own way, as a ggml build does.
//
// Its results are known only up to the rounding of both operands to 8 bits. A sum over tokens would
// drown one wrong element in that noise, so every element is computed again, in floats.
#pragma once

#include <span>

#include "machine/thread_pool.h"
#include "model/routing.h"
#include "proof/checks/product.h"

namespace tb {

// A slot is one token's visit to one of a tensor's matrices. Each has a row of results.
struct Estimate {
  Estimate(std::string name, int64_t slots, int64_t row_count)
      : product(std::move(name)), rows(row_count), values(slots * rows), variances(slots * rows) {}

  std::string product;  // describes it
  int64_t rows = 0;
  std::vector<float> values;
  std::vector<float> variances;  // upper bounds on those of the rounding errors
};

// `inputs` and `matrices` have an entry for each slot. With `row_scales`, the values of a whole row
// may share one scale.
Estimate estimate_product(const Tensor& weights, std::span<const float* const> inputs,
                          std::span<const int32_t> matrices, ThreadPool& pool,
                          bool row_scales = false);

// silu(gate) * up.
Estimate gated(Estimate gate, const Estimate& up);

// Each token's slots, added up by the routing's weights.
Estimate summed_over_experts(const Estimate& slots, const Routing& routing);

// Throws ArmFault if one result, or all of them together, err by more than that rounding explains.
void check_against(const Estimate& estimate, const float* results);

}  // namespace tb
