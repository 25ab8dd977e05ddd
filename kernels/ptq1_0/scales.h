// The activation scales that a PTQ1_0 block meets.
#pragma once

#include "common/q8_0_vectors.h"
#include "formats/ptq1_0.h"

namespace tb::ptq1_0 {

inline constexpr int kSubBlocks = Block::kElements / q8_0::Block::kElements;

// Gathered first, so that one conversion serves all four.
TB_INLINE simd::F32<16> activation_scales(const q8_0::Block* a) {
  using namespace simd;
  const auto halves =
      generate<U16<16>>([&](int i) { return i < kSubBlocks ? a[i].scale.bits : 0; });
  return load_halves<16>(&halves);
}

}  // namespace tb::ptq1_0
