// The numbers that define a model.
#pragma once

#include <cstdint>
#include <string>

namespace tb {

struct RopeConfig {
  double base = 10000;
  int64_t dimensions = 0;  // the leading part of a head that turns
  double yarn_factor = 0;  // 0 without YaRN
  int64_t yarn_context = 0;
  double linear_factor = 1;
  double attention_factor = 1;  // scales the turned part of queries and keys
  bool divisors = false;        // a tensor holds one for each frequency
};

// The gated DeltaNet layers of a hybrid.
struct RecurrentConfig {
  int64_t key_heads = 0;
  int64_t value_heads = 0;
  int64_t head_size = 0;
  int64_t convolution = 0;  // taps

  [[nodiscard]] int64_t value_width() const { return value_heads * head_size; }
  [[nodiscard]] int64_t channels() const { return 2 * key_heads * head_size + value_width(); }
};

struct ModelConfig {
  std::string architecture;  // llama, qwen3, qwen3moe, qwen35 or qwen35moe
  int64_t layers = 0;
  int64_t hidden = 0;
  int64_t feed_forward = 0;  // the width of one expert, or of the dense layer
  int64_t heads = 0;
  int64_t kv_heads = 0;
  int64_t head_size = 0;
  int64_t vocabulary = 0;
  int64_t experts = 1;
  int64_t experts_used = 1;
  int64_t shared_feed_forward = 0;  // the width of the expert that every token visits
  int64_t period = 1;               // the last layer of each period attends; the others recur
  bool tied = false;                // the embedding table is also the output head
  double epsilon = 0;
  RopeConfig rope;
  RecurrentConfig recurrent;

  [[nodiscard]] bool routed() const { return architecture.ends_with("moe"); }
  [[nodiscard]] bool hybrid() const { return architecture.starts_with("qwen35"); }
  [[nodiscard]] bool qwen() const { return architecture.starts_with("qwen"); }
  [[nodiscard]] bool attends(int64_t layer) const { return (layer + 1) % period == 0; }
};

// Throws InputError, starting with `source`, unless the forward pass knows the architecture.
void check_architecture(const std::string& architecture, const std::string& source);

// The same for sizes beyond the limits, which hold for a model that another engine runs too.
void check_sizes(const ModelConfig& config, const std::string& source);

// The same for any numbers that are out of range or disagree with each other.
void check_config(const ModelConfig& config, const std::string& source);

}  // namespace tb
