// The int8 matrix extension. Only sources built for the tier i8mm may include this.
#pragma once

#include "tiers/vector.h"

namespace tb::simd {

// Two rows of 32 bytes, alternating after every eight, as smmla takes them.
struct RowPair {
  TB_INLINE RowPair(I8<32> first, I8<32> second)
      : front(as<int8_t>(interleave_low(as<int64_t>(first), as<int64_t>(second)))),
        back(as<int8_t>(interleave_high(as<int64_t>(first), as<int64_t>(second)))) {}

  I8<32> front;
  I8<32> back;
};

// Adds the four dot products of a's two rows with b's: a0 b0, a0 b1, a1 b0, a1 b1.
TB_INLINE I32<16> matrix_dot(I32<16> sums, I8<16> a, I8<16> b) {
  return (I32<16>)vmmlaq_s32((int32x4_t)sums, (int8x16_t)a, (int8x16_t)b);
}

TB_INLINE I32<16> matrix_dot(I32<16> sums, const RowPair& a, const RowPair& b) {
  sums = matrix_dot(matrix_dot(sums, a.front.low, b.front.low), a.back.low, b.back.low);
  return matrix_dot(matrix_dot(sums, a.front.high, b.front.high), a.back.high, b.back.high);
}

}  // namespace tb::simd
