// The steps that the vectorized activation quantizers share, on 32 values at a time.
#pragma once

#include <cstdint>

#include "tiers/vector.h"

namespace tb::simd {

TB_INLINE F32<32> magnitudes_of_32(const float* values) {
  const auto part = [&](int i) { return abs(load<F32<32>>(values + 8 * i)); };
  return max(max(part(0), part(1)), max(part(2), part(3)));
}

// Nearest, halves away from zero. Adding a full half would carry the float just below 0.5 up to 1.
TB_INLINE I32<32> round_away(F32<32> v) {
  const auto almost_half = as<uint32_t>(splat<F32<32>>(0x1.fffffep-2F));
  return truncate(v + as<float>((as<uint32_t>(v) & 0x80000000U) | almost_half));
}

// Stores eights(0) to eights(3), eight integers each, as 32 saturated bytes.
template <class Eights>
TB_INLINE void store_32_codes(int8_t* codes, Eights eights) {
  const auto fours =
      as<int32_t>(narrow(narrow(eights(0), eights(1)), narrow(eights(2), eights(3))));
  // Narrowing works within lanes, which leaves the groups of four in the order 0 2 4 6, 1 3 5 7.
  store(codes, interleave_low(low(fours), high(fours)));
  store(codes + 16, interleave_high(low(fours), high(fours)));
}

}  // namespace tb::simd
