// Byte dot products in one instruction. Both operands are read as signed.
#pragma once

#include "tiers/arm/common.h"

#define TB_DOT_INSTRUCTIONS "sdot"
#define TB_SIGNED_DOT_INSTRUCTIONS "sdot"

namespace tb::simd {

inline constexpr bool kHasByteDot = true;
inline constexpr bool kExactSignedDot = true;

TB_INLINE I32<16> dot_signed(I32<16> sums, I8<16> w, I8<16> a) {
  return (I32<16>)vdotq_s32((int32x4_t)sums, (int8x16_t)w, (int8x16_t)a);
}

template <Register U>
TB_INLINE I32<16> dot_unsigned(I32<16> sums, U unsigned_bytes, I8<16> signed_bytes) {
  return dot_signed(sums, as<int8_t>(unsigned_bytes), signed_bytes);
}

}  // namespace tb::simd
