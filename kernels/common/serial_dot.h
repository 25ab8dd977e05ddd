// The reference's order, taken literally: each activation block's products are reduced to one
// integer, and the float steps are scalar. The published exact kernels have this shape.
#pragma once

#include "common/q8_0_vectors.h"
#include "tiers/hot_loop.h"

namespace tb::simd {

// products(block, activations, sub) gives the partial sums of the block's sub-th 32 weights.
template <class Block, class Products>
TB_INLINE float dot_serially(const Block* w, const q8_0::Block* a, int64_t k, Products products) {
  constexpr int kSubBlocks = Block::kElements / q8_0::Block::kElements;
  float total = 0;
  for (const Block* const end = w + k / Block::kElements; w != end; ++w, a += kSubBlocks) {
    float block_total = 0;
    unroll<kSubBlocks>([&](auto sub) {
      block_total += leading_half(&a[sub]) * static_cast<float>(sum(products(*w, a, sub)));
    });
    total += splat_half<16>(w->scale)[0] * block_total;
  }
  return total;
}

}  // namespace tb::simd
