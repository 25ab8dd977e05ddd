// Applies one bit per byte as a sign, in each tier's shortest way.
#pragma once

#include "tiers/vector.h"

namespace tb::simd {

// Byte i of the result is a copy of the byte of `bits` that holds bit i.
TB_INLINE U8<32> spread_bit_bytes(const uint8_t* bits) {
  uint32_t word = 0;
  std::memcpy(&word, bits, sizeof word);
  return lookup(as<uint8_t>(splat<U32<32>>(word)), generate<U8<32>>([](int i) { return i / 8; }));
}

TB_INLINE U8<32> bit_of_each_byte() {
  return generate<U8<32>>([](int i) { return 1 << (i % 8); });
}

#if !defined(__aarch64__)
TB_ON_PAIRS(apply_signs)
#endif

// Negates byte i of `v` where bit i is set. `v` must not hold -128.
#if defined(__aarch64__)
TB_INLINE I8<32> negate_where_set(I8<32> v, const uint8_t* bits) {
  const auto set = as<int8_t>((spread_bit_bytes(bits) & bit_of_each_byte()) > 0);
  return (v ^ set) - set;
}
#else
template <class V>
TB_INLINE V negate_where_set(V v, const uint8_t* bits) {
  if constexpr (kRegisters == 32) {
    // With AVX-512 the bits are a mask register as they stand.
    std::conditional_t<sizeof(V) == 64, uint64_t, uint32_t> mask = 0;
    std::memcpy(&mask, bits, sizeof mask);
    if constexpr (sizeof(V) == 64) {
      return (V)_mm512_mask_sub_epi8((__m512i)v, mask, _mm512_setzero_si512(), (__m512i)v);
    } else {
      return (V)_mm256_mask_sub_epi8((__m256i)v, mask, _mm256_setzero_si256(), (__m256i)v);
    }
  } else {
    // The addition carries a set bit into the sign, and leaves no byte zero.
    const auto carry = generate<U8<32>>([](int i) { return i % 8 == 7 ? 1 : 128 - (1 << i % 8); });
    return apply_signs(v, as<int8_t>((spread_bit_bytes(bits) & bit_of_each_byte()) + carry));
  }
}
#endif

}  // namespace tb::simd
