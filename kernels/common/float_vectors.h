// Rows of the float formats as vectors of f32, and the classic kernel over them.
#pragma once

#include "formats/bf16.h"
#include "formats/f16.h"
#include "tiers/vector.h"

namespace tb::simd {

// N / 4 values.
template <int N>
TB_INLINE F32<N> load_values(const f32::Block* values) {
  return load<F32<N>>(values);
}

template <int N>
TB_INLINE F32<N> load_values(const f16::Block* values) {
  return load_halves<N>(values);
}

template <int N>
TB_INLINE F32<N> load_values(const bf16::Block* values) {
  if constexpr (N == 32) {
    const auto words = load<U16<16>>(values);
    return as<float>(concat(interleave_low(U16<16>{}, words), interleave_high(U16<16>{}, words)));
  } else {
    return concat(load_values<N / 2>(values), load_values<N / 2>(values + N / 8));
  }
}

// add(sums, weights, activations) adds the products of kStep elements to kWidth bytes of sums. Four
// chains hide its latency.
template <int64_t kStep, class Block, class Add>
TB_INLINE float float_row_dot(const Block* w, const Block* a, int64_t k, Add add) {
  F32<kWidth> sums[4] = {};
  int64_t i = 0;
  for (; i + 4 * kStep <= k; i += 4 * kStep)
    unroll<4>([&](auto c) { sums[c] = add(sums[c], w + i + c * kStep, a + i + c * kStep); });
  for (; i + kStep <= k; i += kStep) sums[0] = add(sums[0], w + i, a + i);
  return sum((sums[0] + sums[1]) + (sums[2] + sums[3])) + float_dot(w + i, a + i, k - i);
}

}  // namespace tb::simd
