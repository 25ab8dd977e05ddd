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

TB_INLINE I32<16> matrix_dot(I32<16> sums, const RowPair& a, const RowPair& b) {
  sums = matrix_dot(matrix_dot(sums, a.front.low, b.front.low), a.back.low, b.back.low);
  return matrix_dot(matrix_dot(sums, a.front.high, b.front.high), a.back.high, b.back.high);
}

}  // namespace tb::simd
