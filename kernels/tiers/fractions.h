// Bytes as base-3 fractions of 256, less 128 so that signed comparisons order them. Multiplying by
// three moves the next digit to the front and, three being odd, keeps that offset.
#pragma once

#include "tiers/digits.h"

namespace tb::simd {

// The leading digit is 0 below the first, and 2 above the second.
inline constexpr int8_t kFirstOne = 86 - 128;
inline constexpr int8_t kLastOne = 170 - 128;

#if defined(__aarch64__)
inline constexpr bool kHasByteMultiply = true;
#else
inline constexpr bool kHasByteMultiply = false;
#endif

// Each byte times its factor, modulo 256. The two factors of a 16-bit word must be equal.
template <Register V>
TB_INLINE V multiply_bytes(V bytes, V factors) {
  if constexpr (kHasByteMultiply) {
    return bytes * factors;
  } else {
    const auto words = as<uint16_t>(bytes);
    const auto word_factors = as<uint16_t>(factors) & 0xff;
    return as<uint8_t>(((words * word_factors) & 0x00ff) | ((words & 0xff00) * word_factors));
  }
}

template <class V>
TB_INLINE U8<sizeof(V)> leading_digits(V fractions) {
  if constexpr (sizeof(V) == 64) {
    // At this width comparisons yield mask registers, which select for free.
    const V one_or_zero = fractions >= kFirstOne ? splat<V>(1) : V{};
    return as<uint8_t>(fractions > kLastOne ? splat<V>(2) : one_or_zero);
  } else {
    return as<uint8_t>(V{} - as<int8_t>(fractions > int8_t{kFirstOne - 1}) -
                       as<int8_t>(fractions > kLastOne));
  }
}

// Adds each four (leading digit - 1) * a, with TB_DOT_INSTRUCTIONS. On x86 `a` must not hold -128.
template <class V>
TB_INLINE I32<sizeof(V)> dot_leading_weights(V fractions, V a) {
  constexpr int kN = sizeof(V);
  if constexpr (!Register<V>) {
    return {dot_leading_weights(fractions.low, a.low), dot_leading_weights(fractions.high, a.high)};
  } else if constexpr (kN == 64) {
    const V kept = fractions > kLastOne ? a : V{};
    return dot_unsigned(I32<kN>{}, splat<U8<kN>>(1), fractions < kFirstOne ? V{} - a : kept);
  } else {
    const V weights = as<int8_t>(fractions < kFirstOne) - as<int8_t>(fractions > kLastOne);
    if constexpr (kDotReadsSigned) {
      return dot_signed(I32<kN>{}, weights, a);
    } else {
      // Below 512 bits apply_signs is vpsignb, which also clears a byte whose sign is zero.
      return dot_unsigned(I32<kN>{}, splat<U8<kN>>(1), apply_signs(a, weights));
    }
  }
}

}  // namespace tb::simd
