// Tiers: avx
//
// PTQ1_0 with the reference's bits. Digits are decoded in 16-bit elements, without tables: with a
// byte in a word's high half, one multiplication moves a digit to the front and another reads it.
// Layout: plain rows.
// Overflow: an int16 takes the 32 products of a sub-block, each at most 2 * 128.
// Registers: four integer sums, the total, four temporaries; the rest hold constants.
#include "common/base_three.h"
#include "common/row_kernel.h"
#include "ptq1_0/reference_order.h"
#include "tiers/x86/high_words.h"

namespace tb::ptq1_0::exact_words {

using namespace simd;

// The digits of the first (kHalf = 0) or last eight elements of each lane.
template <int kFirst, int kHalf>
TB_INLINE I16<kWidth> digit_words(U8<kWidth> bytes) {
  constexpr auto kFactors = generate<U16<kWidth>>([](int i) {
    return BaseThreeMap<Block>::place(kFirst + i / 8 * 16 + kHalf * 8 + i % 8).factor;
  });
  const U8<kWidth> zero{};
  const auto words =
      as<uint16_t>(kHalf == 0 ? interleave_low(zero, bytes) : interleave_high(zero, bytes));
  return as<int16_t>(multiply_high(words * kFactors, splat<U16<kWidth>>(3)));
}

// The products with the activation blocks from kSub on that fill a vector.
template <int kSub>
TB_INLINE I32<kWidth> products(const Block& w, const q8_0::Block* a) {
  constexpr int kFirst = kSub * q8_0::Block::kElements;
  const U8<kWidth> bytes = bytes_of_elements<kWidth, kFirst>(w);
  const auto digits = narrow(digit_words<kFirst, 0>(bytes), digit_words<kFirst, 1>(bytes));
  return dot_digits(digits, codes_of<kWidth>(a + kSub));
}

template <int kSub>
TB_INLINE I32<32> sub_block_products(const Block& w, const q8_0::Block* a) {
  if constexpr (kWidth == 32) {
    return products<kSub>(w, a);
  } else if constexpr (kSub % 2 == 0) {
    return low(products<kSub>(w, a));
  } else {
    return high(products<kSub - 1>(w, a));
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
