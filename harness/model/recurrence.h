// A hybrid's gated DeltaNet layers, and their state.
#pragma once

#include <cstdint>
#include <vector>

#include "machine/memory.h"
#include "model/bound_weights.h"
#include "model/config.h"
#include "model/multiply.h"

namespace tb {

class Recurrence {
 public:
  Recurrence(const ModelConfig& config, Multiplier& multiplier);

  // Returns the joined value heads of `tokens` tokens.
  const float* run(const BoundWeights& weights, int64_t layer, const float* input, int64_t tokens);

  void reset();

  static size_t state_bytes(const ModelConfig& config);

 private:
  void lay_out_buffers(int64_t tokens);
  void convolve(const BoundWeights& weights, int64_t token);
  void make_gates(const BoundWeights& weights, int64_t token);
  void run_head(const BoundWeights& weights, float* state, int64_t head, int64_t tokens);

  const ModelConfig& config_;
  const RecurrentConfig& shape_;
  Multiplier& multiplier_;
  std::vector<float> query_gain_;
  std::vector<float> key_gain_;
  Buffer state_;  // by layer: the convolution's last inputs, then each value head's matrix
  Buffer buffer_;
  // In `buffer_`.
  float* inputs_ = nullptr;  // of the convolution, after those remembered
  float* channels_ = nullptr;
  float* gates_ = nullptr;
  float* out_ = nullptr;
  float* decays_ = nullptr;
  float* steps_ = nullptr;
};

}  // namespace tb
