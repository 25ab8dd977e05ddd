// Byte and word dot products in one instruction. The compiler's flags choose VEX or EVEX.
#pragma once

#include "tiers/x86/avx.h"

#define TB_DOT_INSTRUCTIONS TB_MNEMONIC("pdpbusd")
#define TB_ADD_MADD_WORDS_INSTRUCTIONS TB_MNEMONIC("pdpwssd")

namespace tb::simd {

inline constexpr bool kHasByteDot = true;

template <Register Sums, Register V>
TB_INLINE Sums add_madd_words(Sums sums, V a, V b) {
  TB_RETURN_X86(Sums, dpwssd_epi32, i, sums, a, b)
}

template <Register Sums, Register U, Register S>
TB_INLINE Sums dot_unsigned(Sums sums, U unsigned_bytes, S signed_bytes) {
  TB_RETURN_X86(Sums, dpbusd_epi32, i, sums, unsigned_bytes, signed_bytes)
}

}  // namespace tb::simd
