// The gated DeltaNet's convolution and recurrence. For each token, with S of keys by values:
//   S = decay * S;  S += key * (step * (value - key' S))';  out = query' S
// Columns of S never meet, so a strip of them stays in L1 through all the tokens.
#pragma once

#include "ops/floats.h"

namespace tb::ops {

// `n` is a multiple of kWidestVector.
inline void convolve(const float* x, const float* weights, int64_t taps, int64_t n, float* out) {
  for (int64_t i = 0; i < n; i += kLanes) {
    Floats sum{};
    for (int64_t tap = 0; tap < taps; ++tap) {
      sum = simd::fma(load_floats(x + tap * n + i), load_floats(weights + tap * n + i), sum);
    }
    simd::store(out + i, gated(sum, sum));
  }
}

template <int Vectors>
void delta_strip(const DeltaHead& head, int64_t column) {
  const int64_t size = head.size;
  float* const strip = head.state + column * size;
  const auto cell = [strip](int64_t row, int v) { return strip + (row * Vectors + v) * kLanes; };
  for (int64_t t = 0; t < head.tokens; ++t) {
    const float* query = head.queries + t * head.stride;
    const float* key = head.keys + t * head.stride;
    const float* value = head.values + t * head.stride + column;
    const float decay = head.decays[t * head.gate_stride];
    const float step = head.steps[t * head.gate_stride];

    Floats change[Vectors] = {};
    for (int64_t row = 0; row < size; ++row) {
      simd::unroll<Vectors>([&](auto v) {
        change[v] = simd::fma(all(key[row]), load_floats(cell(row, v)), change[v]);
      });
    }
    simd::unroll<Vectors>(
        [&](auto v) { change[v] = (load_floats(value + v * kLanes) - change[v] * decay) * step; });

    Floats out[Vectors] = {};
    for (int64_t row = 0; row < size; ++row) {
      const Floats k = all(key[row]);
      const Floats q = all(query[row]);
      simd::unroll<Vectors>([&](auto v) {
        const Floats state = simd::fma(k, change[v], load_floats(cell(row, v)) * decay);
        simd::store(cell(row, v), state);
        out[v] = simd::fma(q, state, out[v]);
      });
    }
    float* const target = head.out + t * head.out_stride + column;
    simd::unroll<Vectors>([&](auto v) { simd::store(target + v * kLanes, out[v]); });
  }
}

inline void delta_rule(const DeltaHead& head) {
  int64_t column = 0;
  for (; column + 4 * kLanes <= head.size; column += 4 * kLanes) delta_strip<4>(head, column);
  for (; column < head.size; column += kLanes) delta_strip<1>(head, column);
}

}  // namespace tb::ops
