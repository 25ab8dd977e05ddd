// Byte dot products without VNNI: vpmaddubsw, vpmaddwd, vpaddd.
#pragma once

#include "tiers/x86/common.h"

#define TB_DOT_INSTRUCTIONS TB_MNEMONIC("pmaddubsw") " " TB_MNEMONIC("pmaddwd")
#define TB_ADD_MADD_WORDS_INSTRUCTIONS TB_MNEMONIC("pmaddwd")

namespace tb::simd {

inline constexpr bool kHasByteDot = false;

template <Register Sums, Register V>
TB_INLINE Sums add_madd_words(Sums sums, V a, V b) {
  return sums + madd_words(a, b);
}

template <Register Sums, Register U, Register S>
TB_INLINE Sums dot_unsigned(Sums sums, U unsigned_bytes, S signed_bytes) {
  return add_madd_words(sums, madd_bytes(unsigned_bytes, signed_bytes), splat<I16<sizeof(U)>>(1));
}

}  // namespace tb::simd
