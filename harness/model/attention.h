// The attention layers, and their KV cache.
#pragma once

#include <cstdint>
#include <vector>

#include "machine/memory.h"
#include "model/attention_tasks.h"
#include "model/bound_weights.h"
#include "model/config.h"
#include "model/kv_types.h"
#include "model/multiply.h"

namespace tb {

class Attention {
 public:
  Attention(const ModelConfig& config, Multiplier& multiplier, const float* rope_divisors,
            int64_t context, KvTypes types);

  // Returns the joined heads of `tokens` tokens, the first of which is at `position`.
  const float* run(const BoundWeights& weights, int64_t layer, const float* input, int64_t tokens,
                   int64_t position);

  void fill(int64_t depth, uint64_t seed);

  static size_t cache_bytes(const ModelConfig& config, int64_t context, KvTypes types);

 private:
  // Keys and values.
  [[nodiscard]] std::pair<ops::CacheRows, ops::CacheRows> cache(int64_t layer) const;
  [[nodiscard]] float* query(int64_t token, int64_t head) const;
  void norm_and_rotate(float* head, const float* gain, int64_t position) const;
  void append(const BoundWeights& weights, int64_t layer, int64_t tokens, int64_t position);
  void attend(int64_t layer, int64_t tokens, int64_t position);

  const ModelConfig& config_;
  Multiplier& multiplier_;
  KvTypes types_;
  int64_t capacity_;      // positions
  int64_t query_stride_;  // floats from one head to the next
  std::vector<float> rope_table_;
  Buffer cache_;
  // `capacity_` zeros, and as many hidden keys. Each token's mask starts one earlier in it.
  std::vector<uint16_t> causal_mask_;
  std::vector<AttentionTasks::Scratch> scratch_;  // by thread
  std::vector<float> partials_;
  Buffer buffer_;
  // In `buffer_`.
  float* queries_ = nullptr;
  float* keys_ = nullptr;
  float* values_ = nullptr;
  float* out_ = nullptr;
};

}  // namespace tb
