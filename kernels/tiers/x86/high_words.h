// The high half of a 16-bit multiplication.
#pragma once

#include "tiers/vector.h"

#define TB_MULTIPLY_HIGH_INSTRUCTIONS TB_MNEMONIC("pmulhuw")

namespace tb::simd {

// Of unsigned words: (a * b) >> 16.
template <Register V>
TB_INLINE V multiply_high(V a, V b) {
  TB_RETURN_X86(V, mulhi_epu16, i, a, b)
}

}  // namespace tb::simd
