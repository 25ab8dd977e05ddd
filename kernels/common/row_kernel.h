// Descriptors for kernels that are one dot product over plain rows.
#pragma once

#include <tierbench/kernel.h>

#include <cstddef>
#include <cstdint>

namespace tb {

template <class Weights, class Activations>
using RowDot = float (*)(const Weights*, const Activations*, int64_t k);

template <class Weights, class Activations, RowDot<Weights, Activations> Dot>
struct LiftedDot {
  static void vec_dot(int k, float* result, size_t /*unused*/, const void* weights,
                      size_t /*unused*/, const void* activations, size_t /*unused*/,
                      int /*unused*/) {
    *result =
        Dot(static_cast<const Weights*>(weights), static_cast<const Activations*>(activations), k);
  }
  TB_LIFT_VEC_DOT(multiply, vec_dot, Weights::kElements, sizeof(Weights))
};

// Completes `kernel` with the formats, routine and granules that follow from `Dot`.
template <class Weights, class Activations, RowDot<Weights, Activations> Dot>
constexpr tb_kernel row_kernel(tb_kernel kernel) {
  kernel.weight_format = Weights::kName;
  kernel.activation_format = Activations::kName;
  kernel.multiply = LiftedDot<Weights, Activations, Dot>::multiply;
  kernel.row_granule = kernel.token_granule = kernel.tile_tokens = 1;
  return kernel;
}

template <class Weights, class Activations, RowDot<Weights, Activations> Dot>
constexpr tb_kernel reference_kernel(const char* name, const char* source, int32_t priority = 0) {
  return row_kernel<Weights, Activations, Dot>({
      .name = name,
      .summary = "the reference's scalar source",
      .source = source,
      .exactness = TB_EXACT,
      .flags = TB_ACCEPTS_ACTIVATION_MINUS_128 | TB_ACCEPTS_WEIGHT_MINUS_128,
      .priority = priority,
  });
}

// On the tiers without vector operations the reference is also the classic kernel, so a format's
// `ref.cpp` registers it under both names, with any activation suffix. `priority` is `dot`'s.
#define TB_REGISTER_REFERENCE(activations, ref, dot, priority)                             \
  constexpr tb_kernel activations##_ref =                                                  \
      reference_kernel<Block, activations::Block, reference_dot>(ref, __FILE__);           \
  constexpr tb_kernel activations##_dot =                                                  \
      reference_kernel<Block, activations::Block, reference_dot>(dot, __FILE__, priority); \
  TB_REGISTER_KERNEL(activations##_ref);                                                   \
  TB_REGISTER_KERNEL(activations##_dot)

}  // namespace tb
