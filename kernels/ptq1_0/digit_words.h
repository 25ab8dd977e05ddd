// Decodes PTQ1_0 in 16-bit elements, without tables: with a byte in a word's high half, one
// multiplication moves a digit to the front and another reads it.
#pragma once

#include "common/base_three.h"
#include "ptq1_0/scales.h"
#include "tiers/x86/high_words.h"

namespace tb::ptq1_0 {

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
TB_INLINE I32<kWidth> word_products(const Block& w, const q8_0::Block* a) {
  constexpr int kFirst = kSub * q8_0::Block::kElements;
  const U8<kWidth> bytes = bytes_of_elements<kWidth, kFirst>(w);
  const auto digits = narrow(digit_words<kFirst, 0>(bytes), digit_words<kFirst, 1>(bytes));
  return dot_digits(digits, codes_of<kWidth>(a + kSub));
}

}  // namespace tb::ptq1_0
