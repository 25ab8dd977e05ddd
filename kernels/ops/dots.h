// Float rows times float tokens. A tile of 4 rows by 3 tokens takes 12 + 3 + 1 registers.
#pragma once

#include "ops/floats.h"

namespace tb::ops {

template <int Rows, int Tokens>
void dot_tile(const float* weights, int64_t k, const void* const* inputs, float* out,
              int64_t out_stride) {
  Floats sums[Rows][Tokens] = {};
  int64_t i = 0;
  for (; i + kLanes <= k; i += kLanes) {
    Floats x[Tokens];
    for (int t = 0; t < Tokens; ++t) x[t] = load_floats(static_cast<const float*>(inputs[t]) + i);
    simd::unroll<Rows>([&](auto r) {
      Floats w = load_floats(weights + r * k + i);
      simd::pin(w);
      for (int t = 0; t < Tokens; ++t) sums[r][t] = simd::fma(w, x[t], sums[r][t]);
    });
  }
  simd::unroll<Rows * Tokens>([&](auto cell) {
    const int r = cell % Rows;
    const int t = cell / Rows;
    float sum = simd::sum(sums[r][t]);
    const auto* x = static_cast<const float*>(inputs[t]);
    for (int64_t j = i; j < k; ++j) sum += weights[r * k + j] * x[j];
    out[t * out_stride + r] = sum;
  });
}

template <int Tokens>
void dot_rows(const float* weights, int64_t rows, int64_t k, const void* const* inputs, float* out,
              int64_t out_stride) {
  int64_t r = 0;
  for (; r + 4 <= rows; r += 4)
    dot_tile<4, Tokens>(weights + r * k, k, inputs, out + r, out_stride);
  for (; r < rows; ++r) dot_tile<1, Tokens>(weights + r * k, k, inputs, out + r, out_stride);
}

inline void dots(const float* weights, int64_t rows, int64_t k, const void* const* inputs,
                 int64_t tokens, float* out, int64_t out_stride) {
  int64_t t = 0;
  for (; t + 3 <= tokens; t += 3) {
    dot_rows<3>(weights, rows, k, inputs + t, out + t * out_stride, out_stride);
  }
  for (; t < tokens; ++t)
    dot_rows<1>(weights, rows, k, inputs + t, out + t * out_stride, out_stride);
}

}  // namespace tb::ops
