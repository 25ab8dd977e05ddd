// The tier's float register, and loops over arrays of any length.
#pragma once

#include <cstdint>
#include <cstring>
#include <numbers>

#include "ops/model_ops.h"
#include "tiers/vector.h"

namespace tb::ops {

using Floats = simd::F32<simd::kRegisterBytes>;
inline constexpr int64_t kLanes = sizeof(Floats) / sizeof(float);
static_assert(kWidestVector % kLanes == 0);

TB_INLINE Floats all(float value) { return simd::splat<Floats>(value); }

TB_INLINE Floats load_floats(const float* source) { return simd::load<Floats>(source); }

TB_INLINE Floats load_floats(const Half* source) {
  return simd::load_halves<sizeof(Floats)>(source);
}

TB_INLINE Floats load_floats(const int8_t* source) {
  return simd::to_floats(simd::load_signed_bytes<sizeof(Floats)>(source));
}

// The other lanes are zero.
inline Floats load_first(const float* source, int64_t count) {
  Floats v{};
  std::memcpy(&v, source, count * sizeof(float));
  return v;
}

// out[i] = function(inputs[i]...)
template <class Function, class... Inputs>
TB_INLINE void transform(int64_t n, float* out, Function function, const Inputs*... inputs) {
  int64_t i = 0;
  for (; i + kLanes <= n; i += kLanes) simd::store(out + i, function(load_floats(inputs + i)...));
  if (i == n) return;
  const Floats last = function(load_first(inputs + i, n - i)...);
  std::memcpy(out + i, &last, (n - i) * sizeof(float));
}

// To about two units in the last place. The argument is limited to +-60, where the result no longer
// matters beside 1 and is still far from the subnormals, which are slow.
TB_INLINE Floats exponential(Floats x) {
  constexpr float kLog2E = std::numbers::log2e_v<float>;
  // NOLINTNEXTLINE(modernize-use-std-numbers)
  constexpr float kLn2High = 0.693359375F;  // nine bits, so that its multiples are exact
  constexpr float kLn2Low = -2.12194440e-4F;
  x = simd::min(simd::max(x, all(-60)), all(60));
  const auto exponent = simd::round_even(x * kLog2E);
  const Floats whole = simd::to_floats(exponent);
  const Floats rest = simd::fma(whole, all(-kLn2Low), simd::fma(whole, all(-kLn2High), x));
  Floats series = all(1.0F / 720);
  for (const float term : {1.0F / 120, 1.0F / 24, 1.0F / 6, 0.5F, 1.0F, 1.0F}) {
    series = simd::fma(series, rest, all(term));
  }
  return simd::as<float>(simd::as<uint32_t>(series) + (simd::as<uint32_t>(exponent) << 23));
}

// x * sigmoid(gate)
TB_INLINE Floats gated(Floats gate, Floats x) { return x / (exponential(-gate) + 1.0F); }

}  // namespace tb::ops
