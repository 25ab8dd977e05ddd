// The float side of a row-by-row kernel whose blocks open with a scale and span several Q8_0
// blocks.
#pragma once

#include "common/q8_0_vectors.h"
#include "tiers/hot_loop.h"

namespace tb::simd {

// products(block, first, codes) multiplies kWidth activation codes by the block's weights from
// element `first` on, and adds each four.
template <class Block, class Products>
TB_INLINE float sum_sub_blocks(const Block* w, const q8_0::Block* a, int64_t k, Products products) {
  F32<kWidth> total{};
  for (const Block* const end = w + k / Block::kElements; w != end; ++w) {
    F32<kWidth> block_total;
    unroll<Block::kElements / kWidth>([&](auto step) {
      const auto sums = to_floats(products(*w, step * kWidth, codes_of<kWidth>(a)));
      const auto scales = scales_of<kWidth>(a);
      block_total = step == 0 ? scales * sums : fma(scales, sums, block_total);
      a += kWidth / q8_0::Block::kElements;
    });
    total = fma(splat<F32<kWidth>>(leading_half(w)), block_total, total);
  }
  return sum(total);
}

}  // namespace tb::simd
