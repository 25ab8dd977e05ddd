// The classic row-by-row kernel of Q2_0 and PQ2_0: the sum of code * a, less the sum of a.
// Layout: plain rows.
// Overflow: an int16 takes two products of at most 3 * 128.
// Registers: two accumulators, six constants and four temporaries.
#pragma once

#include "common/row_kernel.h"
#include "common/sub_blocks.h"
#include "tiers/digits.h"

namespace tb::two_bit {

using namespace simd;

template <class Block>
TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  return sum_sub_blocks(w, a, k, [](const Block& block, int first, I8<kWidth> codes) {
    return dot_digits(two_bit_digits<kWidth>(block.codes + first / 4), codes);
  });
}

template <class Block>
constexpr tb_kernel describe(const char* source) {
  return row_kernel<Block, q8_0::Block, row_dot<Block>>({
      .name = "dot",
      .summary = "row by row: the sum of code * a, less the sum of a",
      .source = source,
      .exactness = TB_REORDERED,
      .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
      .priority = 1,
      .roof = "unsigned_dot",
      .instructions = TB_SIGNED_DOT_INSTRUCTIONS,
  });
}

}  // namespace tb::two_bit
