// What `xorsub` and `blend` share: row by row, each gives the activations their weights' signs in
// its own way, and the byte dot product with ones adds them up.
//
// Layout: plain rows.
// Overflow: none; an int32 element takes four bytes. An activation of -128 cannot be negated.
// Registers: two accumulators, five constants and four temporaries.
#pragma once

#include "common/row_kernel.h"
#include "common/sub_blocks.h"
#include "formats/q1_0.h"
#include "tiers/bit_masks.h"

namespace tb::q1_0::signed_sums {

using namespace simd;

// Negates byte i of the codes where bit i is clear.
using ApplySigns = I8<kWidth> (*)(I8<kWidth> codes, const uint8_t* bits);

template <ApplySigns kApplySigns>
TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  return sum_sub_blocks(w, a, k, [](const Block& block, int first, I8<kWidth> codes) {
    return dot_unsigned(I32<kWidth>{}, splat<U8<kWidth>>(1),
                        kApplySigns(codes, block.signs + first / 8));
  });
}

template <ApplySigns kApplySigns>
constexpr tb_kernel describe(tb_kernel kernel) {
  kernel.exactness = TB_REORDERED;
  kernel.roof = "unsigned_dot";
  kernel.instructions = TB_DOT_INSTRUCTIONS;
  return row_kernel<Block, q8_0::Block, row_dot<kApplySigns>>(kernel);
}

}  // namespace tb::q1_0::signed_sums
