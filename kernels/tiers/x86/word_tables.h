// Lookups of words in a table that fills one or two 512-bit registers.
#pragma once

#include "tiers/vector.h"

#define TB_WORD_LOOKUP_INSTRUCTIONS TB_MNEMONIC("permw")

namespace tb::simd {

// By the low five bits of each index.
TB_INLINE I16<64> lookup_words(I16<64> table, U16<64> index) {
  return (I16<64>)_mm512_permutexvar_epi16((__m512i)index, (__m512i)table);
}

// By the low six bits.
TB_INLINE I16<64> lookup_words(I16<64> first, I16<64> second, U16<64> index) {
  return (I16<64>)_mm512_permutex2var_epi16((__m512i)first, (__m512i)index, (__m512i)second);
}

}  // namespace tb::simd
