// Float operations for tiers without FMA or f16 instructions. `fma` rounds twice here.
#pragma once

#include "tiers/lanes.h"
#include "tiers/shuffle.h"

namespace tb::simd {

template <Register V>
TB_INLINE V fma(V a, V b, V c) {
  return a * b + c;
}

TB_INLINE float leading_half(const void* source) {
  return to_float(*static_cast<const Half*>(source));
}

template <int N>
TB_INLINE F32<N> splat_half_register(Half half) {
  return splat<F32<N>>(to_float(half));
}

TB_INLINE U16<16> round_to_halves(const float* values) {
  return generate<U16<16>>([&](int i) { return to_half(values[i]).bits; });
}

// Right for every finite value, subnormals included.
template <int N>
TB_INLINE F32<N> load_halves_register(const void* source) {
  uint64_t four = 0;
  std::memcpy(&four, source, sizeof four);
  const auto halves = as<uint16_t>(Vec<uint64_t, N>{four, 0});
  const auto bits = as<int32_t>(TB_SHUFFLE(halves, U16<N>{}, 0, 8, 1, 9, 2, 10, 3, 11));
  const I32<N> magnitude = bits & 0x7fff;
  const I32<N> subnormal = as<int32_t>(to_floats(magnitude) * 0x1p-24F);
  const I32<N> normal = (magnitude << 13) + (112 << 23);
  return as<float>((magnitude < 0x400 ? subnormal : normal) | ((bits ^ magnitude) << 16));
}

}  // namespace tb::simd
