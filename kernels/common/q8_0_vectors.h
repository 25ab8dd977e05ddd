// Q8_0 blocks as vectors. N bytes hold N / 32 blocks, `stride` blocks apart.
#pragma once

#include <tierbench/kernel.h>

#include "formats/q8_0.h"
#include "tiers/vector.h"

namespace tb::simd {

// What a kernel accepts if it calls dot_signed(sums, weights, activations).
inline constexpr uint32_t kSignedDotFlags =
    TB_ACCEPTS_WEIGHT_MINUS_128 | (kExactSignedDot ? TB_ACCEPTS_ACTIVATION_MINUS_128 : 0);

template <int N>
TB_INLINE I8<N> codes_of(const q8_0::Block* blocks, int stride = 1) {
  return per_block<N>([&](int b) { return load<I8<32>>(blocks[b * stride].codes); });
}

// Each block's scale, in the eight elements that its dot products fall in.
template <int N>
TB_INLINE F32<N> scales_of(const q8_0::Block* blocks, int stride = 1) {
  return per_block<N>([&](int b) { return splat<F32<32>>(leading_half(&blocks[b * stride])); });
}

}  // namespace tb::simd
