// The tiers `scalar` and `autovec`. Their kernels are plain C++; only the model's float operations
// and the bandwidth roof use these vectors, which every 64-bit CPU has.
#pragma once

namespace tb::simd {
inline constexpr int kRegisterBytes = 16;
inline constexpr int kRegisters = 16;
}  // namespace tb::simd

#include "tiers/soft_floats.h"

namespace tb::simd {

template <Register V>
TB_INLINE V min(V a, V b) {
  return a < b ? a : b;
}

template <Register V>
TB_INLINE V max(V a, V b) {
  return a > b ? a : b;
}

template <Register V>
TB_INLINE V abs(V v) {
  return max(v, -v);
}

// For magnitudes below 2^22: the sum's last place is 1, so the addition rounds.
TB_INLINE I32<16> round_even(F32<16> v) { return truncate((v + 0x1.8p23F) - 0x1.8p23F); }

}  // namespace tb::simd
