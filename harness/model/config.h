// The architecture and the numbers that define a model.
#pragma once

#include <cstdint>
#include <string>

namespace tb {

// What an architecture may have beyond llama's attention and dense feed-forward block.
enum ModelPart : uint8_t {
  kHeadNorms = 1 << 0,         // an RMS norm on each query and key head
  kRopeHalves = 1 << 1,        // RoPE pairs a head's two halves, and not neighbouring values
  kRoutedExperts = 1 << 2,     // in place of the dense block
  kSharedExpert = 1 << 3,      // one more, which every token visits
  kRecurrentLayers = 1 << 4,   // gated DeltaNet, between the layers that attend
  kGatedAttention = 1 << 5,    // each head's query is followed by a gate for its output
  kRopeSections = 1 << 6,      // RoPE has several axes, for images
  kPredictionLayers = 1 << 7,  // its files may end in layers for multi-token prediction
};

struct Architecture {
  std::string name;                                   // the value of general.architecture
  unsigned parts = 0;                                 // a set of ModelPart
  const char* feed_forward_norm = "ffn_norm.weight";  // that tensor's name
};

// From the table of those that our engine runs. Throws InputError, starting with `source`.
Architecture architecture_named(std::string_view name, const std::string& source);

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
  Architecture architecture;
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
  bool merged_gate_up = false;      // each expert has one matrix: the gate, and then up
  double epsilon = 0;
  RopeConfig rope;
  RecurrentConfig recurrent;

  [[nodiscard]] bool has(ModelPart part) const { return (architecture.parts & part) != 0; }
  [[nodiscard]] bool routed() const { return has(kRoutedExperts); }
  [[nodiscard]] bool hybrid() const { return has(kRecurrentLayers); }
  [[nodiscard]] bool attends(int64_t layer) const { return (layer + 1) % period == 0; }
};

// Throws InputError, starting with `source`, for sizes beyond the limits. These hold for a model
// that another engine runs too.
void check_sizes(const ModelConfig& config, const std::string& source);

// The same for any numbers that are out of range or disagree with each other.
void check_config(const ModelConfig& config, const std::string& source);

}  // namespace tb
