#include "model/recurrence.h"

#include <algorithm>
#include <cmath>

#include "model/shared_code.h"

namespace tb {
namespace {

int64_t history_floats(const RecurrentConfig& shape) {
  return (shape.convolution - 1) * shape.channels();
}

int64_t layer_state_floats(const RecurrentConfig& shape) {
  return history_floats(shape) + shape.value_width() * shape.head_size;
}

float softplus(float x) { return x > 20 ? x : std::log1p(std::exp(x)); }

}  // namespace

// With these gains the RMS norm gives keys a length of 1, and queries one of 1 / sqrt(size).
Recurrence::Recurrence(const ModelConfig& config, Multiplier& multiplier)
    : config_(config),
      shape_(config.recurrent),
      multiplier_(multiplier),
      state_(state_bytes(config)) {
  if (!config.hybrid()) return;
  const auto size = static_cast<float>(shape_.head_size);
  query_gain_.assign(shape_.head_size, 1 / size);
  key_gain_.assign(shape_.head_size, 1 / std::sqrt(size));
  reset();
}

size_t Recurrence::state_bytes(const ModelConfig& config) {
  const int64_t layers = config.layers - config.layers / config.period;
  return layers * layer_state_floats(config.recurrent) * sizeof(float);
}

void Recurrence::reset() { std::fill_n(state_.data(), state_.size(), std::byte{0}); }

void Recurrence::lay_out_buffers(int64_t tokens) {
  const int64_t channels = tokens * shape_.channels();
  const int64_t values = tokens * shape_.value_width();
  const int64_t heads = tokens * shape_.value_heads;
  inputs_ = buffer_.reserve<float>(history_floats(shape_) + 2 * (channels + values + heads));
  channels_ = inputs_ + history_floats(shape_) + channels;
  gates_ = channels_ + channels;
  out_ = gates_ + values;
  decays_ = out_ + values;
  steps_ = decays_ + heads;
}

const float* Recurrence::run(const BoundWeights& weights, int64_t layer, const float* input,
                             int64_t tokens) {
  lay_out_buffers(tokens);
  const int64_t history = history_floats(shape_);
  const Product products[] = {{weights.matrix(Slot::kChannels), inputs_ + history},
                              {weights.matrix(Slot::kOutputGate), gates_},
                              {weights.matrix(Slot::kAlpha), decays_},
                              {weights.matrix(Slot::kBeta), steps_}};
  multiplier_.multiply(input, tokens, products);

  const Timed timed(multiplier_.profile(), Operation::kRecurrence);
  float* state = reinterpret_cast<float*>(state_.data()) +
                 (layer - layer / config_.period) * layer_state_floats(shape_);
  std::copy_n(state, history, inputs_);
  std::copy_n(inputs_ + tokens * shape_.channels(), history, state);
  share_out(multiplier_.pool(), tokens, shape_.channels(), [&](int64_t token) {
    convolve(weights, token);
    make_gates(weights, token);
  });
  multiplier_.pool().for_each(shape_.value_heads, [&](int64_t head, int /*thread*/) {
    run_head(weights, state + history, head, tokens);
  });
  return out_;
}

// Leaves the token's query heads, key heads and value heads, in that order.
void Recurrence::convolve(const BoundWeights& weights, int64_t token) {
  const int64_t size = shape_.head_size;
  float* row = channels_ + token * shape_.channels();
  model_ops().convolve(inputs_ + token * shape_.channels(), weights.vector(Slot::kConvolution),
                       shape_.convolution, shape_.channels(), row);
  // Here epsilon is added to the sum of squares, not to their mean.
  const auto epsilon = static_cast<float>(config_.epsilon / static_cast<double>(size));
  for (int64_t head = 0; head < 2 * shape_.key_heads; ++head) {
    const std::vector<float>& gain = head < shape_.key_heads ? query_gain_ : key_gain_;
    model_ops().rms_norm(row + head * size, gain.data(), epsilon, size, row + head * size);
  }
}

void Recurrence::make_gates(const BoundWeights& weights, int64_t token) {
  const float* bias = weights.vector(Slot::kStepBias);
  const float* rate = weights.vector(Slot::kDecayRate);
  float* decays = decays_ + token * shape_.value_heads;
  float* steps = steps_ + token * shape_.value_heads;
  for (int64_t head = 0; head < shape_.value_heads; ++head) {
    decays[head] = std::exp(rate[head] * softplus(decays[head] + bias[head]));
    steps[head] = sigmoid(steps[head]);
  }
}

void Recurrence::run_head(const BoundWeights& weights, float* state, int64_t head, int64_t tokens) {
  const tb_model_ops& ops = model_ops();
  const int64_t size = shape_.head_size;
  const int64_t key_head = head % shape_.key_heads;  // GGUF's order, unlike attention's
  ops.delta_rule({.state = state + head * size * size,
                  .size = size,
                  .tokens = tokens,
                  .queries = channels_ + key_head * size,
                  .keys = channels_ + (shape_.key_heads + key_head) * size,
                  .values = channels_ + (2 * shape_.key_heads + head) * size,
                  .stride = shape_.channels(),
                  .decays = decays_ + head,
                  .steps = steps_ + head,
                  .gate_stride = shape_.value_heads,
                  .out = out_ + head * size,
                  .out_stride = shape_.value_width()});
  const float* gain = weights.vector(Slot::kStateNorm);
  for (int64_t token = 0; token < tokens; ++token) {
    const int64_t offset = token * shape_.value_width() + head * size;
    ops.rms_norm(out_ + offset, gain, static_cast<float>(config_.epsilon), size, out_ + offset);
    ops.silu_product(gates_ + offset, out_ + offset, size, out_ + offset);
  }
}

}  // namespace tb
