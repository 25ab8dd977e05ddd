// AVX-VNNI-INT8: adds vpdpbssd, which multiplies signed by signed bytes.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 32;
inline constexpr int kRegisters = 16;
}  // namespace tb::simd

#define TB_MNEMONIC(name) "v" name ":256"

#include "tiers/x86/vnni_dot.h"

#define TB_SIGNED_DOT_INSTRUCTIONS TB_MNEMONIC("pdpbssd")

namespace tb::simd {

inline constexpr bool kExactSignedDot = true;

template <Register Sums, Register V>
TB_INLINE Sums dot_signed(Sums sums, V w, V a) {
#ifdef TB_EMULATED
  TB_RETURN_X86(Sums, dpbssd_epi32, i, sums, w, a)
#else
  // Assembly, because GCC has the intrinsic only from version 13.
  asm("vpdpbssd %2, %1, %0" : "+x"(sums) : "x"(w), "xm"(a));
  return sums;
#endif
}

}  // namespace tb::simd
