// The last step for a block of TQ1_0 or TQ2_0.
#pragma once

#include "formats/q8_k.h"
#include "tiers/group_sums.h"
#include "tiers/partial_sums.h"

namespace tb::simd {

// `sums` are PartialSums of digit * a. A digit is one above its weight, so the sum of a comes off.
template <class Sums>
TB_INLINE F32<32> add_ternary_block(F32<32> total, Sums sums, Half scale, const q8_k::Block& a) {
  const auto code_sums = load<I16<32>>(a.sums);
  I32<32> products;
  if constexpr (kHasByteDot) {
    products = add_madd_words(fold_to<32>(sums), code_sums, splat<I16<32>>(-1));
  } else {
    products = widen(fold_to<32>(sums) - code_sums);
  }
  return fma(splat_half<32>(scale) * splat<F32<32>>(a.scale), to_floats(products), total);
}

}  // namespace tb::simd
