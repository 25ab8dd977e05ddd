// The forward pass.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "machine/thread_pool.h"
#include "model/experts.h"
#include "model/model.h"
#include "model/multiply.h"
#include "model/profile.h"
#include "model/routing.h"
#include "model/weight_store.h"

namespace tb {

// Asked once for each of the model's formats that has kernels. The others run on plain code.
using VariantChoice = std::function<Variant(const Format&)>;

struct EngineOptions {
  VariantChoice choose;  // empty: float activations, plain code for every matrix
  int copy = 0;          // as in WeightStore::bind
  int64_t context = 512;
  Grouping grouping = Grouping::kByExpert;
};

enum class Logits : uint8_t { kNone, kLast, kAll };

// Longer inputs are evaluated in batches of this many tokens.
inline constexpr int64_t kBatchTokens = 512;

// The loaded model, the pool and the store must outlive it.
class Engine {
 public:
  Engine(const Model& model, ThreadPool& pool, WeightStore& store, const EngineOptions& options);
  ~Engine();
  Engine(const Engine&) = delete;
  Engine& operator=(const Engine&) = delete;

  // Appends the tokens at the position. Returns rows of `vocabulary` logits, valid until the next
  // call. Throws InputError for a token outside the vocabulary or a position beyond the context.
  std::span<const float> evaluate(std::span<const int32_t> tokens, Logits logits = Logits::kLast);

  [[nodiscard]] int64_t position() const;

  // Position 0 starts afresh. Elsewhere the KV cache is kept, and so is a hybrid's recurrent state,
  // which cannot go back: the work is then the same, but the logits are not.
  void set_position(int64_t position);

  // Fills the KV cache synthetically up to `depth`, and moves there.
  void fill_context(int64_t depth, uint64_t seed);

  // Accumulates until cleared.
  [[nodiscard]] Profile& profile() const;

  // The one that computes all its products.
  [[nodiscard]] Multiplier& multiplier() const;

  // Each layer's routing in the last batch. Empty for a dense model.
  [[nodiscard]] const std::vector<Routing>& routing() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

// About what an engine needs beside the weights and any logits but the last token's.
size_t engine_bytes(const ModelConfig& config, int64_t context, int64_t batch_tokens);

}  // namespace tb
