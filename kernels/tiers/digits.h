// Products with weights that are stored as digits one above their value.
#pragma once

#include "tiers/partial_sums.h"
#include "tiers/permute.h"

namespace tb::simd {

// Whether `dot_unsigned` reads both operands as signed.
#if defined(__aarch64__)
inline constexpr bool kDotReadsSigned = true;
#else
inline constexpr bool kDotReadsSigned = false;
#endif

// Adds (digit - 1) * a, for digits up to 3 and any `a`. Where one operand must be unsigned that is
// the sum of digit * a less the sum of a. Widened, it executes TB_SIGNED_DOT_INSTRUCTIONS.
template <class Sums, class Digits, class Bytes>
TB_INLINE Sums add_digit_products(Sums sums, Digits digits, Bytes a) {
  if constexpr (kExactSignedDot) {
    return dot_signed(sums, as<int8_t>(digits) - 1, a);
  } else if constexpr (kDotReadsSigned) {
    return add_products(sums, as<int8_t>(digits) - 1, a);
  } else {
    return add_products(sums, digits, a) - add_products(Sums{}, splat<U8<sizeof(Bytes)>>(1), a);
  }
}

// The same for one vector, with one int32 for each four bytes.
template <class Digits, class Bytes>
TB_INLINE I32<sizeof(Bytes)> dot_digits(Digits digits, Bytes a) {
  return widen(add_digit_products(PartialSums<sizeof(Bytes)>{}, digits, a));
}

// The 32 two-bit digits of each eight bytes at `bytes`, lowest bits first.
template <int N>
TB_INLINE U8<N> two_bit_digits(const uint8_t* bytes) {
  const auto words = per_block<N>([&](int b) { return load_splat<uint64_t, 32>(bytes + 8 * b); });
  // Each lane gets the eight bytes, and then the same with their high nibbles moved down.
  const auto nibbles =
      as<uint8_t>(words >> generate<Vec<uint64_t, N>>([](int i) { return i % 2 * 4; }));
  const auto spread =
      lookup(nibbles, generate<U8<N>>([](int i) { return i % 32 / 4 + i % 4 / 2 * 8; }));
  // A nibble's second digit is still four times too large.
  const auto masked = spread & generate<U8<N>>([](int i) { return i % 2 == 0 ? 3 : 12; });
  return lookup(generate<U8<N>>([](int i) { return (i | i / 4) % 4; }), masked);
}

}  // namespace tb::simd
