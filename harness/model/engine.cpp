#include "model/engine.h"

#include <fmt/core.h>

#include <algorithm>

#include "model/attention.h"
#include "model/bound_weights.h"
#include "model/recurrence.h"
#include "model/shared_code.h"
#include "support/error.h"

namespace tb {

class Engine::State {
 public:
  State(const Model& model, ThreadPool& pool, WeightStore& store, const EngineOptions& options)
      : config(model.config),
        context(options.context),
        weights(model, store, options),
        multiplier(pool),
        attention(config, multiplier, weights.outer.vector(Slot::kRopeDivisors), context),
        recurrence(config, multiplier),
        routing(config.routed() ? config.layers : 0, {config.experts, config.experts_used}),
        grouping_(options.grouping),
        experts_(multiplier) {}

  // Writes the logits of the batch's last `wanted` tokens.
  void run_batch(std::span<const int32_t> batch, int64_t wanted, float* out) {
    tokens_ = std::ssize(batch);
    const int64_t floats = tokens_ * config.hidden;
    residual_ = buffer_.reserve<float>(3 * floats);
    normed_ = residual_ + floats;
    branch_ = normed_ + floats;

    embed(batch);
    for (int64_t layer = 0; layer < config.layers; ++layer) {
      mix_tokens(layer);
      feed_forward(layer);
    }
    position += tokens_;
    if (wanted == 0) return;
    normalize(weights.outer.vector(Slot::kOutputNorm), tokens_ - wanted);
    project(weights.outer.matrix(Slot::kOutput), normed_ + floats - wanted * config.hidden, wanted,
            out, Role::kHead);
  }

  void require_room(int64_t end) const {
    if (end >= 0 && end <= context) return;
    throw InputError(fmt::format("position {} is outside the context of {} tokens", end, context));
  }

  const ModelConfig config;
  const int64_t context;
  const BoundModel weights;
  Multiplier multiplier;
  Attention attention;
  Recurrence recurrence;
  std::vector<Routing> routing;
  Buffer logits;
  int64_t position = 0;

 private:
  void project(const Matrix* matrix, const float* input, int64_t tokens, float* out,
               Role role = Role::kProjection) {
    const Product product[] = {{matrix, out}};
    multiplier.multiply(input, tokens, product, role);
  }

  void embed(std::span<const int32_t> batch) {
    const Timed timed(multiplier.profile(), Operation::kEmbed);
    const Matrix& table = *weights.outer.matrix(Slot::kEmbedding);
    share_out(multiplier.pool(), tokens_, table.k, [&](int64_t t) {
      float* row = residual_ + t * table.k;
      table.format->dequantize(table.data + batch[t] * table.format->row_bytes(table.k), row,
                               table.k);
      if (table.rotation != nullptr) table.rotation->undo(row);
    });
  }

  // From token `first` on, after adding `branch` to the residual if there is one.
  void normalize(const float* gain, int64_t first = 0, const float* branch = nullptr) {
    const Timed timed(multiplier.profile(), Operation::kNorm);
    const int64_t hidden = config.hidden;
    share_out(multiplier.pool(), tokens_ - first, hidden, [&](int64_t item) {
      const int64_t offset = (first + item) * hidden;
      if (branch != nullptr) model_ops().add_scaled(branch + offset, 1, hidden, residual_ + offset);
      model_ops().rms_norm(residual_ + offset, gain, static_cast<float>(config.epsilon), hidden,
                           normed_ + offset);
    });
  }

  // Leaves its result in `branch_`.
  void mix_tokens(int64_t layer) {
    const BoundWeights& own = weights.layers[layer];
    normalize(own.vector(Slot::kMixerNorm));
    const float* heads = config.attends(layer)
                             ? attention.run(own, layer, normed_, tokens_, position)
                             : recurrence.run(own, layer, normed_, tokens_);
    project(own.matrix(Slot::kMixerOutput), heads, tokens_, branch_);
  }

  void feed_forward(int64_t layer) {
    const BoundWeights& own = weights.layers[layer];
    normalize(own.vector(Slot::kFeedForwardNorm), 0, branch_);
    everyone_.ids.assign(tokens_, 0);
    everyone_.weights.assign(tokens_, 1);
    const ExpertWeights experts = {*own.matrix(Slot::kGate), *own.matrix(Slot::kUp),
                                   *own.matrix(Slot::kDown)};
    if (config.routed()) {
      route(own, routing[layer]);
      experts_.run(experts, routing[layer], normed_, residual_, grouping_);
    } else {
      experts_.run(experts, everyone_, normed_, residual_);
    }
    if (config.shared_feed_forward != 0) shared_expert(own);
  }

  void route(const BoundWeights& own, Routing& choices) {
    auto* scores = scores_.reserve<float>(tokens_ * config.experts);
    project(own.matrix(Slot::kRouter), normed_, tokens_, scores);
    const Timed timed(multiplier.profile(), Operation::kRouter);
    route_by_scores(scores, tokens_, choices);
  }

  void shared_expert(const BoundWeights& own) {
    project(own.matrix(Slot::kSharedRouter), normed_, tokens_, everyone_.weights.data());
    for (float& weight : everyone_.weights) weight = sigmoid(weight);
    experts_.run({*own.matrix(Slot::kSharedGate), *own.matrix(Slot::kSharedUp),
                  *own.matrix(Slot::kSharedDown)},
                 everyone_, normed_, residual_);
  }

  Grouping grouping_;
  ExpertBlock experts_;
  Routing everyone_;  // to a single expert
  Buffer scores_;
  Buffer buffer_;
  // The batch in hand, in `buffer_`.
  int64_t tokens_ = 0;
  float* residual_ = nullptr;
  float* normed_ = nullptr;
  float* branch_ = nullptr;
};

Engine::Engine(const Model& model, ThreadPool& pool, WeightStore& store,
               const EngineOptions& options)
    : state_(std::make_unique<State>(model, pool, store, options)) {}

Engine::~Engine() = default;

std::span<const float> Engine::evaluate(std::span<const int32_t> tokens, Logits logits) {
  const int64_t count = std::ssize(tokens);
  const int64_t vocabulary = state_->config.vocabulary;
  state_->require_room(state_->position + count);
  for (const int32_t token : tokens) {
    if (token >= 0 && token < vocabulary) continue;
    throw InputError(fmt::format("token {} is outside the vocabulary of {}", token, vocabulary));
  }

  int64_t rows = logits == Logits::kNone ? 0 : count;
  if (logits == Logits::kLast) rows = std::min<int64_t>(rows, 1);
  auto* const out = state_->logits.reserve<float>(rows * vocabulary);
  float* next = out;
  for (int64_t first = 0; first < count; first += kBatchTokens) {
    const int64_t size = std::min(kBatchTokens, count - first);
    const int64_t wanted = std::clamp<int64_t>(first + size - (count - rows), 0, size);
    state_->run_batch(tokens.subspan(first, size), wanted, next);
    next += wanted * vocabulary;
  }
  return {out, next};
}

int64_t Engine::position() const { return state_->position; }

void Engine::set_position(int64_t position) {
  state_->require_room(position);
  state_->position = position;
  if (position == 0) state_->recurrence.reset();
}

void Engine::fill_context(int64_t depth, uint64_t seed) {
  set_position(depth);
  state_->attention.fill(depth, seed);
  state_->recurrence.reset();
}

Multiplier& Engine::multiplier() const { return state_->multiplier; }

Profile& Engine::profile() const { return state_->multiplier.profile(); }

const std::vector<Routing>& Engine::routing() const { return state_->routing; }

size_t engine_bytes(const ModelConfig& config, int64_t context, int64_t batch_tokens) {
  // Quantized and prepared activations take up to this many floats' room for each input.
  constexpr int64_t kStaging = 3;
  const int64_t mixers = (4 * config.heads + 2 * config.kv_heads) * config.head_size +
                         2 * (config.recurrent.channels() + config.recurrent.value_width());
  const int64_t slot = (2 + kStaging) * config.feed_forward + (1 + kStaging) * config.hidden;
  const int64_t token = 3 * config.hidden + mixers + config.experts_used * slot;
  const int64_t floats = std::min(batch_tokens, kBatchTokens) * token + config.vocabulary +
                         context * config.rope.dimensions;
  return Attention::cache_bytes(config, context) + Recurrence::state_bytes(config) +
         floats * sizeof(float);
}

}  // namespace tb
