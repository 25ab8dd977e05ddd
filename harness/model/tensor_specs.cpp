#include "model/tensor_specs.h"

#include <fmt/format.h>

namespace tb {
namespace {

class SpecList {
 public:
  explicit SpecList(const ModelConfig& config) : config_(config) {
    matrix(Slot::kEmbedding, "token_embd", config.hidden, config.vocabulary, Role::kHead);
    specs_.back().multiplied = config.tied;
    factors(Slot::kOutputNorm, "output_norm.weight", config.hidden);
    if (!config.tied)
      matrix(Slot::kOutput, "output", config.hidden, config.vocabulary, Role::kHead);
    if (config.rope.divisors) {
      factors(Slot::kRopeDivisors, "rope_freqs.weight", config.rope.dimensions / 2);
    }
    for (layer_ = 0; layer_ < config.layers; ++layer_) {
      // At full gain, random attention averages the tokens until they all pick the same experts.
      factors(Slot::kMixerNorm, "attn_norm.weight", config.hidden, 0.125F);
      config.attends(layer_) ? attention() : recurrence();
      feed_forward();
    }
  }

  std::vector<TensorSpec> take() { return std::move(specs_); }

 private:
  void values(Slot slot, const std::string& name, int64_t k, int64_t rows = 1) {
    const std::string prefix = layer_ == kNoLayer ? "" : fmt::format("blk.{}.", layer_);
    specs_.push_back({{.name = prefix + name, .k = k, .rows = rows}, slot, layer_});
  }

  void factors(Slot slot, const std::string& name, int64_t k, float constant = 1) {
    values(slot, name, k);
    specs_.back().constant = constant;
  }

  void matrix(Slot slot, const std::string& stem, int64_t k, int64_t rows,
              Role role = Role::kProjection, int64_t count = 1) {
    values(slot, stem + ".weight", k, rows);
    specs_.back().tensor.count = count;
    specs_.back().multiplied = true;
    specs_.back().role = role;
  }

  void attention() {
    const int64_t queries = config_.heads * config_.head_size;
    const int64_t keys = config_.kv_heads * config_.head_size;
    matrix(Slot::kQuery, "attn_q", config_.hidden,
           config_.has(kGatedAttention) ? 2 * queries : queries);
    matrix(Slot::kKey, "attn_k", config_.hidden, keys);
    matrix(Slot::kValue, "attn_v", config_.hidden, keys);
    matrix(Slot::kMixerOutput, "attn_output", queries, config_.hidden);
    if (!config_.has(kHeadNorms)) return;
    factors(Slot::kQueryNorm, "attn_q_norm.weight", config_.head_size);
    factors(Slot::kKeyNorm, "attn_k_norm.weight", config_.head_size);
  }

  void recurrence() {
    const RecurrentConfig& recurrent = config_.recurrent;
    matrix(Slot::kChannels, "attn_qkv", config_.hidden, recurrent.channels());
    matrix(Slot::kOutputGate, "attn_gate", config_.hidden, recurrent.value_width());
    matrix(Slot::kAlpha, "ssm_alpha", config_.hidden, recurrent.value_heads);
    matrix(Slot::kBeta, "ssm_beta", config_.hidden, recurrent.value_heads);
    matrix(Slot::kMixerOutput, "ssm_out", recurrent.value_width(), config_.hidden);
    values(Slot::kConvolution, "ssm_conv1d.weight", recurrent.convolution, recurrent.channels());
    values(Slot::kStepBias, "ssm_dt.bias", recurrent.value_heads);
    factors(Slot::kDecayRate, "ssm_a", recurrent.value_heads, -0.125F);
    factors(Slot::kStateNorm, "ssm_norm.weight", recurrent.head_size);
  }

  void feed_forward() {
    const int64_t hidden = config_.hidden;
    const int64_t width = config_.feed_forward;
    const std::string suffix = config_.routed() ? "_exps" : "";
    factors(Slot::kFeedForwardNorm, config_.architecture.feed_forward_norm, hidden);
    if (config_.routed()) matrix(Slot::kRouter, "ffn_gate_inp", hidden, config_.experts);
    if (config_.merged_gate_up) {
      matrix(Slot::kGate, "ffn_gate_up_exps", hidden, 2 * width, Role::kFeedForward,
             config_.experts);
    } else {
      matrix(Slot::kGate, "ffn_gate" + suffix, hidden, width, Role::kFeedForward, config_.experts);
      matrix(Slot::kUp, "ffn_up" + suffix, hidden, width, Role::kFeedForward, config_.experts);
    }
    matrix(Slot::kDown, "ffn_down" + suffix, width, hidden, Role::kFeedForward, config_.experts);

    const int64_t shared = config_.shared_feed_forward;
    if (shared == 0) return;
    matrix(Slot::kSharedRouter, "ffn_gate_inp_shexp", hidden, 1);
    matrix(Slot::kSharedGate, "ffn_gate_shexp", hidden, shared, Role::kFeedForward);
    matrix(Slot::kSharedUp, "ffn_up_shexp", hidden, shared, Role::kFeedForward);
    matrix(Slot::kSharedDown, "ffn_down_shexp", shared, hidden, Role::kFeedForward);
  }

  const ModelConfig& config_;
  int64_t layer_ = kNoLayer;
  std::vector<TensorSpec> specs_;
};

}  // namespace

std::vector<TensorSpec> tensor_specs(const ModelConfig& config) { return SpecList(config).take(); }

}  // namespace tb
