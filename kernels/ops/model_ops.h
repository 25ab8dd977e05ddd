// The forward pass's float work, compiled per tier. Both arms of a comparison use the same copy.
#pragma once

#include <cstdint>

namespace tb::ops {

inline constexpr int64_t kWidestVector = 16;  // in floats, of any tier
inline constexpr int64_t kLargestHead = 512;
inline constexpr int64_t kMostQueries = 48;  // in one call of `attend`
inline constexpr int64_t kKeyBlock = 2 * kWidestVector;

// One KV head's cache, for a whole number of key blocks. Attention's two products then both have
// their results along the vectors, and need no horizontal sums.
struct HeadCache {
  void* keys;    // [position / kKeyBlock][element][position % kKeyBlock]
  void* values;  // [position][value_stride]
  int64_t head_size;
  int64_t value_stride;  // the head size, rounded up to kWidestVector
  bool half_keys;        // F16, or else F32
  bool half_values;
};

struct Query {
  const float* head;
  float* out;
  int64_t keys;  // how many positions it sees; never fewer than the query before it
};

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
  void (*attend)(const tb::ops::HeadCache& cache, const tb::ops::Query* queries, int64_t count);

  // out = silu(sum of x[i] * weights[i]), where both hold `taps` rows of `n`.
  void (*convolve)(const float* x, const float* weights, int64_t taps, int64_t n, float* out);
  void (*delta_rule)(const tb::ops::DeltaHead& head);
};
