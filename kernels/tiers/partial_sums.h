// Sums of byte products in the cheapest type the tier has: int32 where one instruction adds four
// products, otherwise int16. An int16 holds 128 / U steps whose unsigned operand is at most U.
#pragma once

#include "tiers/vector.h"

namespace tb::simd {

template <int N>
using PartialSums = std::conditional_t<kHasByteDot, I32<N>, I16<N>>;

// For the descriptor of a kernel that multiplies with add_products.
inline constexpr const char* kProductsRoof = kHasByteDot ? "unsigned_dot" : "int16_sums";
inline constexpr const char* kProductsInstructions =
    // NOLINTNEXTLINE(bugprone-branch-clone): the two are the same on neon only
    kHasByteDot ? TB_DOT_INSTRUCTIONS : TB_MADD_BYTES_INSTRUCTIONS;

template <class Sums, class U, class S>
TB_INLINE Sums add_products(Sums sums, U unsigned_bytes, S signed_bytes) {
  if constexpr (kHasByteDot) {
    return dot_unsigned(sums, unsigned_bytes, signed_bytes);
  } else {
    return sums + madd_bytes(unsigned_bytes, signed_bytes);
  }
}

// One int32 for each four bytes.
template <class Sums>
TB_INLINE I32<sizeof(Sums)> widen(Sums sums) {
  if constexpr (kHasByteDot) {
    return sums;
  } else {
    return madd_words(sums, splat<Sums>(1));
  }
}

}  // namespace tb::simd
