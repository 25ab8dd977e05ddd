// The output check of a kernel, whose quantized activations are known to the bit.
//
// It is Freivalds' check. A random sum of the tokens' results must equal the weights times the same
// sum of the tokens, so one matrix-vector product covers every element. Rows that stand out are
// then held to parity's float64 sums and tolerance, and only those can make a kernel wrong.
#pragma once

#include <span>

#include "machine/thread_pool.h"
#include "proof/checks/product.h"
#include "tierbench/kernel.h"

namespace tb {

// Throws ArmFault, naming an element. Of `kernel` it reads only the formats.
void check_by_projection(const ComputedProduct& product, const tb_kernel& kernel, uint64_t seed,
                         ThreadPool& pool);

// The same for several matrices. A slot has an input, a matrix and a row of `results`.
void check_slots_by_projection(const Tensor& weights, std::span<const float* const> inputs,
                               std::span<const int32_t> matrices, const float* results,
                               const tb_kernel& kernel, uint64_t seed, ThreadPool& pool);

}  // namespace tb
