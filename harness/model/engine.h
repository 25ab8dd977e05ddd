// The forward pass.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "model/attention.h"
#include "model/experts.h"
#include "model/recurrence.h"

namespace tb {

struct EngineOptions {
  VariantChoice choose;  // empty: float activations, plain code for every matrix
  int copy = 0;          // as in WeightStore::bind
  int64_t context = 512;
  Grouping grouping = Grouping::kByExpert;
  KvTypes kv_types;
};

enum class Logits : uint8_t { kNone, kLast, kAll };

// Longer inputs are evaluated in batches of this many tokens.
inline constexpr int64_t kBatchTokens = 512;

// The loaded model, the pool and the store must outlive it.
class Engine {
 public:
  Engine(const Model& model, ThreadPool& pool, WeightStore& store, const EngineOptions& options);
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Appends the tokens at the position. Returns rows of `vocabulary` logits, valid until the next
  // call. Throws InputError for a token outside the vocabulary or a position beyond the context.
  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits = Logits::kLast);

  [[nodiscard]] int64_t position() const { return position_; }

  // Position 0 starts afresh. Elsewhere the KV cache is kept, and so is a hybrid's recurrent state,
  // which cannot go back: the work is then the same, but the logits are not.
  void set_position(int64_t position);

  // Fills the KV cache synthetically up to `depth`, and moves there.
  void fill_context(int64_t depth, uint64_t seed);

  // Accumulates until cleared.
  [[nodiscard]] Profile& profile() { return multiplier_.profile(); }

  // The one that computes all its products.
  [[nodiscard]] Multiplier& multiplier() { return multiplier_; }

  // Each layer's routing in the last batch. Empty for a dense model.
  [[nodiscard]] const std::vector<Routing>& routing() const { return routing_; }

  // The matrices that the last batch multiplied by, with the head.
  [[nodiscard]] std::vector<std::span<const std::byte>> streamed_weights() const;

 private:
  void require_room(int64_t end) const;
  void run_batch(std::span<const int32_t> batch, int64_t wanted, float* out);
  void project(const Matrix* matrix, const float* input, int64_t tokens, float* out,
               Role role = Role::kProjection);
  void embed(std::span<const int32_t> batch);
  void normalize(const float* gain, int64_t first = 0, const float* branch = nullptr);
  void mix_tokens(int64_t layer);
  void feed_forward(int64_t layer);
  void route(const BoundWeights& own, Routing& choices);
  void shared_expert(const BoundWeights& own);

  const ModelConfig config_;
  const int64_t context_;
  const Grouping grouping_;
  const BoundModel weights_;
  Multiplier multiplier_;
  Attention attention_;
  Recurrence recurrence_{config_, multiplier_};
  ExpertBlock experts_{multiplier_};
  std::vector<Routing> routing_;
  Routing everyone_;  // sends every token to a single expert
  int64_t position_ = 0;
  Buffer logits_;
  Buffer scores_;
  Buffer buffer_;
  // The current batch, in `buffer_`.
  int64_t tokens_ = 0;
  float* residual_ = nullptr;
  float* normed_ = nullptr;
  float* branch_ = nullptr;
};

// About what an engine needs beside the weights and any logits but the last token's.
size_t engine_bytes(const ModelConfig& config, int64_t context, int64_t batch_tokens,
                    KvTypes kv_types);

}  // namespace tb
