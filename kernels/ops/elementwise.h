// Operations on one row.
#pragma once

#include <cmath>

#include "ops/floats.h"

namespace tb::ops {

inline float sum_of_squares(const float* x, int64_t n) {
  constexpr int kChains = 4;  // an FMA's latency
  Floats sums[kChains] = {};
  int64_t i = 0;
  for (; i + kChains * kLanes <= n; i += kChains * kLanes) {
    simd::unroll<kChains>([&](auto chain) {
      const Floats v = load_floats(x + i + chain * kLanes);
      sums[chain] = simd::fma(v, v, sums[chain]);
    });
  }
  float sum = simd::sum((sums[0] + sums[1]) + (sums[2] + sums[3]));
  for (; i < n; ++i) sum += x[i] * x[i];
  return sum;
}

inline void rms_norm(const float* x, const float* gain, float epsilon, int64_t n, float* out) {
  const float scale = 1 / std::sqrt(sum_of_squares(x, n) / static_cast<float>(n) + epsilon);
  transform(n, out, [scale](Floats v, Floats g) { return v * scale * g; }, x, gain);
}

inline void scale_into(const float* x, float scale, int64_t n, float* out) {
  transform(n, out, [scale](Floats v) { return v * scale; }, x);
}

inline void add_scaled(const float* x, float scale, int64_t n, float* sum) {
  transform(n, sum, [scale](Floats v, Floats s) { return simd::fma(v, all(scale), s); }, x, sum);
}

inline void product(const float* a, const float* b, int64_t n, float* out) {
  transform(n, out, [](Floats u, Floats v) { return u * v; }, a, b);
}

inline void silu_product(const float* a, const float* b, int64_t n, float* out) {
  transform(n, out, [](Floats u, Floats v) { return gated(u, u * v); }, a, b);
}

inline void sigmoid_product(const float* a, const float* b, int64_t n, float* out) {
  transform(n, out, [](Floats u, Floats v) { return gated(u, v); }, a, b);
}

inline void widen(const void* halves, int64_t n, float* out) {
  const auto* source = static_cast<const Half*>(halves);
  int64_t i = 0;
  for (; i + kLanes <= n; i += kLanes) {
    simd::store(out + i, simd::load_halves<sizeof(Floats)>(source + i));
  }
  for (; i < n; ++i) out[i] = to_float(source[i]);
}

// Pair j is first[j * Step] and second[j * Step]. Compilers vectorize this for both steps.
template <int Step>
TB_INLINE void turn_pairs(const float* __restrict turns, int64_t pairs, float* first,
                          float* second) {
  for (int64_t j = 0; j < pairs; ++j) {
    const float u = first[j * Step];
    const float v = second[j * Step];
    first[j * Step] = u * turns[j] - v * turns[pairs + j];
    second[j * Step] = u * turns[pairs + j] + v * turns[j];
  }
}

inline void rope_halves(const float* turns, int64_t pairs, float* head) {
  turn_pairs<1>(turns, pairs, head, head + pairs);
}

inline void rope_neighbours(const float* turns, int64_t pairs, float* head) {
  turn_pairs<2>(turns, pairs, head, head + 1);
}

// One stage of the transform: sums and differences of the values that lie `span` apart.
TB_INLINE void butterflies(float* x, int64_t n, int64_t span) {
  for (float* group = x; group < x + n; group += 2 * span) {
    for (int64_t i = 0; i < span; ++i) {
      const float u = group[i];
      const float v = group[i + span];
      group[i] = u + v;
      group[i + span] = u - v;
    }
  }
}

inline void hadamard(float* x, int64_t n, int64_t block) {
  // With constant spans, compilers turn the stages within a vector into shuffles.
  simd::unroll<4>([&](auto stage) {
    if ((1 << stage) < block) butterflies(x, n, 1 << stage);
  });
  for (int64_t span = 16; span < block; span *= 2) butterflies(x, n, span);
  scale_into(x, 1 / std::sqrt(static_cast<float>(block)), n, x);
}

}  // namespace tb::ops
