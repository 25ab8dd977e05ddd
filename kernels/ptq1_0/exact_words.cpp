// Tiers: avx
//
// PTQ1_0 with the reference's bits. Digits are decoded in 16-bit elements, and a block's four sums
// are reduced together.
// Layout: plain rows.
// Overflow: an int16 takes the 32 products of a sub-block, each at most 2 * 128.
// Registers: four integer sums, the total, four temporaries; the rest hold constants.
#include "common/row_kernel.h"
#include "ptq1_0/digit_words.h"
#include "ptq1_0/reference_order.h"

namespace tb::ptq1_0::exact_words {

using namespace simd;

template <int kSub>
TB_INLINE I32<32> sub_block_products(const Block& w, const q8_0::Block* a) {
  if constexpr (kWidth == 32) {
    return word_products<kSub>(w, a);
  } else if constexpr (kSub % 2 == 0) {
    return low(word_products<kSub>(w, a));
  } else {
    return high(word_products<kSub - 1>(w, a));
  }
}

TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  return dot_in_reference_order(w, a, k, [](const Block& block, const q8_0::Block* codes) {
    I32<32> sums[kSubBlocks];
    unroll<kSubBlocks>([&](auto sub) { sums[sub] = sub_block_products<sub>(block, codes); });
    return sum_each(sums);
  });
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "exact-words",
    .summary = "digits in 16-bit elements, the reference's float order",
    .source = __FILE__,
    .exactness = TB_EXACT,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .roof = "unsigned_dot",
    .instructions = TB_MULTIPLY_HIGH_INSTRUCTIONS " " TB_SIGNED_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::ptq1_0::exact_words
