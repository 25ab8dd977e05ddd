// NEON without the dot-product extension: smull, addp, sadalp.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 16;
inline constexpr int kRegisters = 32;
}  // namespace tb::simd

#include "tiers/arm/common.h"

#define TB_DOT_INSTRUCTIONS "smull"
#define TB_SIGNED_DOT_INSTRUCTIONS "smull"

namespace tb::simd {

inline constexpr bool kHasByteDot = false;
// Two products of -128 by -128 overflow the int16 that addp puts them in.
inline constexpr bool kExactSignedDot = false;

template <Register U>
TB_INLINE I32<16> dot_unsigned(I32<16> sums, U unsigned_bytes, I8<16> signed_bytes) {
  return (I32<16>)vpadalq_s16((int32x4_t)sums, (int16x8_t)madd_bytes(unsigned_bytes, signed_bytes));
}

TB_INLINE I32<16> dot_signed(I32<16> sums, I8<16> w, I8<16> a) { return dot_unsigned(sums, w, a); }

}  // namespace tb::simd
