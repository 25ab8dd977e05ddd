// One bit per byte as a choice between two vectors.
#pragma once

#include "tiers/bit_signs.h"

namespace tb::simd {

// 0xff in byte i where bit i is clear, which is the cheaper way round.
TB_INLINE I8<32> compare_clear_bits(const uint8_t* bits) {
  return as<int8_t>((spread_bit_bytes(bits) & bit_of_each_byte()) == 0);
}

#if defined(__aarch64__)
inline constexpr bool kHasMaskRegisters = false;
#else
inline constexpr bool kHasMaskRegisters = kRegisters == 32;
#endif

// Defined where kHasMaskRegisters holds.
template <Register V>
V blend_by_mask_register(const uint8_t* bits, V if_set, V if_clear);

#if !defined(__aarch64__)
template <Register V>
TB_INLINE V blend_by_mask_register(const uint8_t* bits, V if_set, V if_clear) {
  std::conditional_t<sizeof(V) == 64, uint64_t, uint32_t> mask = 0;
  std::memcpy(&mask, bits, sizeof mask);
  if constexpr (sizeof(V) == 64) {
    return (V)_mm512_mask_blend_epi8(mask, (__m512i)if_clear, (__m512i)if_set);
  } else {
    return (V)_mm256_mask_blend_epi8(mask, (__m256i)if_clear, (__m256i)if_set);
  }
}
#endif

// Byte i of `if_set` where bit i is set, otherwise of `if_clear`.
template <class V>
TB_INLINE V blend_by_bits(const uint8_t* bits, V if_set, V if_clear) {
  if constexpr (kHasMaskRegisters) {
    return blend_by_mask_register(bits, if_set, if_clear);
  } else {
    const V clear = compare_clear_bits(bits);
    if constexpr (Register<V>) {
      return clear != 0 ? if_clear : if_set;
    } else {
      return {clear.low != 0 ? if_clear.low : if_set.low,
              clear.high != 0 ? if_clear.high : if_set.high};
    }
  }
}

// 0xff in byte i where bit i is clear.
template <int N>
TB_INLINE I8<N> mask_of_clear_bits(const uint8_t* bits) {
  if constexpr (kHasMaskRegisters) {
    return blend_by_mask_register(bits, I8<N>{}, splat<I8<N>>(-1));
  } else {
    return compare_clear_bits(bits);
  }
}

}  // namespace tb::simd
