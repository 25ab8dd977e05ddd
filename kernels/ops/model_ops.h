// The forward pass's float work, compiled per tier. Both arms of a comparison use the same copy.
#pragma once

#include <cstdint>

#include "ops/attention/call.h"

namespace tb::ops {

inline constexpr int64_t kWidestVector = 16;  // in floats, of any tier
inline constexpr int64_t kLargestHead = 512;

// In ops/attention.cpp.
void attend(const AttentionCall& call);

// One head of the gated delta rule, over consecutive tokens.
struct DeltaHead {
  float* state;  // size * size values, in a layout of the routine's own
  int64_t size;  // a multiple of kWidestVector
  int64_t tokens;
  const float* queries;
  const float* keys;
  const float* values;
  int64_t stride;  // of those three, from token to token
  const float* decays;
  const float* steps;
  int64_t gate_stride;  // of those two
  float* out;
  int64_t out_stride;
};

}  // namespace tb::ops

// `n` counts floats. An elementwise routine's output may be one of its inputs.
struct tb_model_ops {
  // out = x / sqrt(mean(x^2) + epsilon) * gain
  void (*rms_norm)(const float* x, const float* gain, float epsilon, int64_t n, float* out);
  // sum += scale * x
  void (*add_scaled)(const float* x, float scale, int64_t n, float* sum);
  // out = a * b, silu(a) * b and sigmoid(a) * b
  void (*product)(const float* a, const float* b, int64_t n, float* out);
  void (*silu_product)(const float* a, const float* b, int64_t n, float* out);
  void (*sigmoid_product)(const float* a, const float* b, int64_t n, float* out);
  // From and to f16.
  void (*widen)(const void* halves, int64_t n, float* out);
  void (*store_halves)(void* out, const float* x, int64_t n);

  // `turns` holds `pairs` cosines and then as many sines. Pair j is elements j and j + pairs, or
  // 2j and 2j + 1.
  void (*rope_halves)(const float* turns, int64_t pairs, float* head);
  void (*rope_neighbours)(const float* turns, int64_t pairs, float* head);
  // The normalized Walsh-Hadamard transform of each `block` values.
  void (*hadamard)(float* x, int64_t n, int64_t block);

  // out[t * out_stride + r] = row r of `weights` . inputs[t]
  void (*dots)(const float* weights, int64_t rows, int64_t k, const void* const* inputs,
               int64_t tokens, float* out, int64_t out_stride);
  tb::ops::Attend attend;

  // out = silu(sum of x[i] * weights[i]), where both hold `taps` rows of `n`.
  void (*convolve)(const float* x, const float* weights, int64_t taps, int64_t n, float* out);
  void (*delta_rule)(const tb::ops::DeltaHead& head);
};
