// BF16 in panels: each 32-bit element holds two neighbouring weights of one row.
#pragma once

#include "panel/floats.h"

namespace tb::bf16 {

struct InPairs {
  using Weights = Block;
  static constexpr int kRowElements = 2;
  static constexpr char kInitial = 'b';

  TB_INLINE static auto pairs(const uint16_t* bits, int64_t pair, int64_t vector) {
    return simd::load<simd::U32<simd::kRegisterBytes>>(
        bits + 2 * (pair * panel::kRows + vector * panel::kVectorRows));
  }
};

// A shift or a mask makes an f32 of either weight.
template <class Activations>
struct Widened : InPairs, panel::ByFma<Activations> {
  template <int kRun>
  TB_INLINE static panel::Floats weights(const uint16_t* bits, int64_t vector) {
    const auto both = pairs(bits, kRun / 2, vector);
    return simd::as<float>(kRun % 2 == 0 ? both << 16 : both & 0xffff0000U);
  }
};

}  // namespace tb::bf16
