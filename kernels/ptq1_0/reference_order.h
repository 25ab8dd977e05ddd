// The float steps of the exact PTQ1_0 kernels, in the reference's order.
#pragma once

#include "ptq1_0/scales.h"
#include "tiers/group_sums.h"
#include "tiers/hot_loop.h"

namespace tb::ptq1_0 {

// Element i is the sum of the elements of sums[i], which must fit in int16.
template <class V>
TB_INLINE simd::I32<16> sum_each(const V (&sums)[kSubBlocks]) {
  return simd::fold_to<16>(simd::lane_totals<true>([&](int i) { return sums[i]; }, 0));
}

// integer_sums(block, activations) gives the block's product with each of its activation blocks.
template <class IntegerSums>
TB_INLINE float dot_in_reference_order(const Block* w, const q8_0::Block* a, int64_t k,
                                       IntegerSums integer_sums) {
  using namespace simd;
  float total = 0;
  for (const Block* const end = w + k / Block::kElements; w != end; ++w, a += kSubBlocks) {
    const F32<16> terms = activation_scales(a) * to_floats(integer_sums(*w, a));
    total += splat_half<16>(w->scale)[0] * (((terms[0] + terms[1]) + terms[2]) + terms[3]);
  }
  return total;
}

}  // namespace tb::ptq1_0
