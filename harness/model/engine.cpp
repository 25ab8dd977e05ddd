#include "model/engine.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/shared_code.h"
#include "support/error.h"

namespace tb {

Engine::Engine(const Model& model, ThreadPool& pool, WeightStore& store,
               const EngineOptions& options)
    : config_(model.config),
      context_(options.context),
      grouping_(options.grouping),
      weights_(model, store, options.choose, options.copy),
      multiplier_(pool),
      attention_(config_, multiplier_, weights_.outer.vector(Slot::kRopeDivisors), context_,
                 options.kv_types),
      routing_(config_.routed() ? config_.layers : 0, {config_.experts, config_.experts_used}) {}

std::span<const float> Engine::evaluate(std::span<const int32_t> tokens, Logits logits) {
  const int64_t count = std::ssize(tokens);
  const int64_t vocabulary = config_.vocabulary;
  require_room(position_ + count);
  for (const int32_t token : tokens) {
    if (token >= 0 && token < vocabulary) continue;
    throw InputError(fmt::format("token {} is outside the vocabulary of {}", token, vocabulary));
  }

  int64_t rows = logits == Logits::kNone ? 0 : count;
  if (logits == Logits::kLast) rows = std::min<int64_t>(rows, 1);
  auto* const out = logits_.reserve<float>(rows * vocabulary);
  float* next = out;
  for (int64_t first = 0; first < count; first += kBatchTokens) {
    const int64_t size = std::min(kBatchTokens, count - first);
    const int64_t wanted = std::clamp<int64_t>(first + size - (count - rows), 0, size);
    run_batch(tokens.subspan(first, size), wanted, next);
    next += wanted * vocabulary;
  }
  return {out, next};
}

void Engine::set_position(int64_t position) {
  require_room(position);
  position_ = position;
  if (position == 0) recurrence_.reset();
}

void Engine::fill_context(int64_t depth, uint64_t seed) {
  set_position(depth);
  attention_.fill(depth, seed);
  recurrence_.reset();
}

// Writes the logits of the batch's last `wanted` tokens.
void Engine::run_batch(std::span<const int32_t> batch, int64_t wanted, float* out) {
  tokens_ = std::ssize(batch);
  const int64_t floats = tokens_ * config_.hidden;
  residual_ = buffer_.reserve<float>(3 * floats);
  normed_ = residual_ + floats;
  branch_ = normed_ + floats;

  embed(batch);
  for (int64_t layer = 0; layer < config_.layers; ++layer) {
    mix_tokens(layer);
    feed_forward(layer);
  }
  position_ += tokens_;
  if (wanted == 0) return;
  normalize(weights_.outer.vector(Slot::kOutputNorm), tokens_ - wanted);
  project(weights_.outer.matrix(Slot::kOutput), normed_ + floats - wanted * config_.hidden, wanted,
          out, Role::kHead);
}

std::vector<std::span<const std::byte>> Engine::streamed_weights() const {
  std::vector streamed = {weights_.outer.matrix(Slot::kOutput)->bytes_of(0)};
  for (size_t layer = 0; layer < weights_.layers.size(); ++layer) {
    for (const auto& [slot, matrix] : weights_.layers[layer].matrices) {
      const std::vector<int64_t> tokens =
          matrix.count > 1 ? routing_[layer].tokens_per_expert() : std::vector<int64_t>{1};
      for (int64_t expert = 0; expert < std::ssize(tokens); ++expert) {
        if (tokens[expert] > 0) streamed.push_back(matrix.bytes_of(expert));
      }
    }
  }
  return streamed;
}

void Engine::require_room(int64_t end) const {
  if (end >= 0 && end <= context_) return;
  throw InputError(fmt::format("position {} is outside the context of {} tokens", end, context_));
}

void Engine::project(const Matrix* matrix, const float* input, int64_t tokens, float* out,
                     Role role) {
  const Product product[] = {{matrix, out}};
  multiplier_.multiply(input, tokens, product, role);
}

void Engine::embed(std::span<const int32_t> batch) {
  const Timed timed(multiplier_.profile(), Operation::kEmbed);
  const Matrix& table = *weights_.outer.matrix(Slot::kEmbedding);
  share_out(multiplier_.pool(), tokens_, table.k, [&](int64_t t) {
    float* row = residual_ + t * table.k;
    table.format->dequantize(table.data + batch[t] * table.format->row_bytes(table.k), row,
                             table.k);
    if (table.rotation != nullptr) table.rotation->undo(row);
  });
}

// From token `first` on, after adding `branch` to the residual if there is one.
void Engine::normalize(const float* gain, int64_t first, const float* branch) {
  const Timed timed(multiplier_.profile(), Operation::kNorm);
  const int64_t hidden = config_.hidden;
  share_out(multiplier_.pool(), tokens_ - first, hidden, [&](int64_t item) {
    const int64_t offset = (first + item) * hidden;
    if (branch != nullptr) model_ops().add_scaled(branch + offset, 1, hidden, residual_ + offset);
    model_ops().rms_norm(residual_ + offset, gain, static_cast<float>(config_.epsilon), hidden,
                         normed_ + offset);
  });
}

// Leaves its result in `branch_`.
void Engine::mix_tokens(int64_t layer) {
  const BoundWeights& own = weights_.layers[layer];
  normalize(own.vector(Slot::kMixerNorm));
  const float* heads = config_.attends(layer)
                           ? attention_.run(own, layer, normed_, tokens_, position_)
                           : recurrence_.run(own, layer, normed_, tokens_);
  project(own.matrix(Slot::kMixerOutput), heads, tokens_, branch_);
}

void Engine::feed_forward(int64_t layer) {
  const BoundWeights& own = weights_.layers[layer];
  normalize(own.vector(Slot::kFeedForwardNorm), 0, branch_);
  everyone_.ids.assign(tokens_, 0);
  everyone_.weights.assign(tokens_, 1);
  const ExpertWeights experts = {*own.matrix(Slot::kGate),
                                 config_.merged_gate_up ? Matrix{} : *own.matrix(Slot::kUp),
                                 *own.matrix(Slot::kDown)};
  if (config_.routed()) {
    route(own, routing_[layer]);
    experts_.run(experts, routing_[layer], normed_, residual_, grouping_);
  } else {
    experts_.run(experts, everyone_, normed_, residual_);
  }
  if (config_.shared_feed_forward != 0) shared_expert(own);
}

void Engine::route(const BoundWeights& own, Routing& choices) {
  auto* scores = scores_.reserve<float>(tokens_ * config_.experts);
  project(own.matrix(Slot::kRouter), normed_, tokens_, scores);
  const Timed timed(multiplier_.profile(), Operation::kRouter);
  route_by_scores(scores, tokens_, choices);
}

void Engine::shared_expert(const BoundWeights& own) {
  project(own.matrix(Slot::kSharedRouter), normed_, tokens_, everyone_.weights.data());
  for (float& weight : everyone_.weights) weight = sigmoid(weight);
  experts_.run({*own.matrix(Slot::kSharedGate), *own.matrix(Slot::kSharedUp),
                *own.matrix(Slot::kSharedDown)},
               everyone_, normed_, residual_);
}

size_t engine_bytes(const ModelConfig& config, int64_t context, int64_t batch_tokens,
                    KvTypes kv_types) {
  // Quantized and prepared activations take up to this many floats' room for each input.
  constexpr int64_t kStaging = 3;
  const int64_t mixers = (4 * config.heads + 2 * config.kv_heads) * config.head_size +
                         2 * (config.recurrent.channels() + config.recurrent.value_width());
  const int64_t slot = (2 + kStaging) * config.feed_forward + (1 + kStaging) * config.hidden;
  const int64_t token = 3 * config.hidden + mixers + config.experts_used * slot;
  const int64_t floats = std::min(batch_tokens, kBatchTokens) * token + config.vocabulary +
                         context * config.rope.dimensions;
  return Attention::cache_bytes(config, context, kv_types) + Recurrence::state_bytes(config) +
         floats * sizeof(float);
}

}  // namespace tb
