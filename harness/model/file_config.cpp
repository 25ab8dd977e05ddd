// A model's configuration, from the keys of its GGUF file.
#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "model/gguf.h"
#include "model/model.h"

namespace tb {
namespace {

// `keys` are those under the architecture's prefix.
[[noreturn]] void refuse_key(const GgufMetadata& keys, std::string_view name,
                             std::string_view found, std::string_view supported) {
  keys.fail(name, fmt::format("{}, but tierbench's engine has only {}", found, supported));
}

// The key is absent, or has the value that describes what the engine does.
void require_key(const GgufMetadata& keys, std::string_view name, int64_t value,
                 std::string_view supported) {
  if (const int64_t found = keys.integer(name, value); found != value)
    refuse_key(keys, name, fmt::format("is {}", found), supported);
}

// One for each layer of the forward pass, and at least one.
std::vector<int64_t> layer_values(const GgufMetadata& keys, std::string_view name, int64_t layers) {
  std::vector<int64_t> values = keys.integers(name);
  if (layers < 1 || std::ssize(values) < layers)
    keys.fail(name, "does not have a value for each layer");
  values.resize(layers);
  return values;
}

// For a key that may also list a value for each layer.
int64_t in_every_layer(const GgufMetadata& keys, std::string_view name, int64_t layers,
                       std::optional<int64_t> fallback = {}) {
  if (!keys.is_array(name)) return keys.integer(name, fallback);
  const std::vector<int64_t> values = layer_values(keys, name, layers);
  if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end())
    refuse_key(keys, name, "differs between layers", "layers of one size");
  return values.front();
}

// Layers for multi-token prediction follow the model's own, and a forward pass leaves them out.
void read_layers(const GgufMetadata& keys, ModelConfig& config) {
  config.layers = keys.integer("block_count");
  config.hidden = keys.integer("embedding_length");
  if (!config.has(kPredictionLayers))
    require_key(keys, "nextn_predict_layers", 0, "hybrids with layers for multi-token prediction");
  const int64_t extra = keys.integer("nextn_predict_layers", 0);
  if (extra < 0 || (extra > 0 && extra > config.layers))
    keys.fail("nextn_predict_layers", "is out of range");
  config.layers -= extra;
}

void read_attention(const GgufMetadata& keys, ModelConfig& config) {
  config.heads = in_every_layer(keys, "attention.head_count", config.layers);
  config.kv_heads = in_every_layer(keys, "attention.head_count_kv", config.layers, config.heads);
  config.head_size =
      keys.integer("attention.key_length", config.hidden / std::max<int64_t>(config.heads, 1));
  config.epsilon = keys.real("attention.layer_norm_rms_epsilon");
  require_key(keys, "attention.value_length", config.head_size, "values as long as the keys");
  if (keys.integer("attention.causal", 1) == 0)
    refuse_key(keys, "attention.causal", "is false", "causal attention");
}

void read_rope(const GgufMetadata& keys, ModelConfig& config) {
  RopeConfig& rope = config.rope;
  rope.base = keys.real("rope.freq_base", rope.base);
  rope.dimensions = keys.integer("rope.dimension_count", config.head_size);
  rope.attention_factor = keys.real("rope.scaling.attn_factor", 1);

  const std::string_view scaling = keys.text("rope.scaling.type", "linear");
  if (scaling != "none" && scaling != "linear" && scaling != "yarn")
    keys.fail("rope.scaling.type", "is not one of none, linear and yarn");
  // The factor's old name counts for YaRN too, and only where the new one is absent.
  const bool new_name = keys.has("rope.scaling.factor");
  const double factor = keys.real(new_name ? "rope.scaling.factor" : "rope.scale_linear", 0);
  if (factor != 0 && scaling == "linear") rope.linear_factor = factor;
  if (factor != 0 && scaling == "yarn") {
    rope.yarn_factor = factor;
    rope.yarn_context = keys.integer("rope.scaling.original_context_length", 0);
    if (rope.yarn_context == 0) rope.yarn_context = keys.integer("context_length", 0);
  }
}

void read_feed_forward(const GgufMetadata& keys, ModelConfig& config) {
  if (!config.routed()) {
    require_key(keys, "expert_count", 0, "dense layers in this architecture");
    config.feed_forward = in_every_layer(keys, "feed_forward_length", config.layers);
    return;
  }
  config.feed_forward = in_every_layer(keys, "expert_feed_forward_length", config.layers);
  config.experts = keys.integer("expert_count");
  config.experts_used = in_every_layer(keys, "expert_used_count", config.layers);
  if (config.has(kSharedExpert))
    config.shared_feed_forward = keys.integer("expert_shared_feed_forward_length");
  if (const int64_t groups = keys.integer("expert_group_count", 0); groups > 1)
    refuse_key(keys, "expert_group_count", fmt::format("is {}", groups),
               "routing among all experts");
}

void read_recurrence(const GgufMetadata& keys, ModelConfig& config) {
  config.recurrent = {.key_heads = keys.integer("ssm.group_count"),
                      .value_heads = keys.integer("ssm.time_step_rank"),
                      .head_size = keys.integer("ssm.state_size"),
                      .convolution = keys.integer("ssm.conv_kernel")};
  // A list of the layers that recur takes the interval's place.
  constexpr std::string_view kList = "attention.recurrent_layers";
  if (!keys.has(kList)) {
    config.period = keys.integer("full_attention_interval", 4);
    return;
  }
  const std::vector<int64_t> recurs = layer_values(keys, kList, config.layers);
  config.period = std::ranges::find(recurs, 0) - recurs.begin() + 1;
  for (int64_t layer = 0; layer < config.layers; ++layer) {
    if (config.attends(layer) != (recurs[layer] == 0))
      refuse_key(keys, kList, "is irregular", "attention at a fixed interval");
  }
}

// RoPE's pairs go to three axes in turn, until each has its section's count, and then to a fourth.
// Text has its position on the first three and 0 on the fourth, where a pair would never turn.
void require_turning_sections(const GgufMetadata& keys, const ModelConfig& config) {
  constexpr std::string_view kName = "rope.dimension_sections";
  if (!keys.has(kName)) return;
  std::vector<int64_t> sections = keys.integers(kName);
  sections.resize(4);
  const auto fits = [&](int64_t count) { return count >= 0 && count <= config.head_size; };
  if (!std::ranges::all_of(sections, fits) || std::ranges::max(sections) == 0)
    keys.fail(kName, "is out of range");
  const int64_t total = std::reduce(sections.begin(), sections.end());
  for (int64_t pair = 0; pair < std::min(total, config.rope.dimensions / 2); ++pair) {
    if (pair / 3 >= sections[pair % 3])
      refuse_key(keys, kName, fmt::format("keeps pair {} still", pair),
                 "RoPE that turns every pair");
  }
}

}  // namespace

ModelConfig read_file_config(const GgufFile& file) {
  ModelConfig config = {
      architecture_named(file.metadata().text("general.architecture"), file.path())};
  const GgufMetadata keys = file.metadata().under(config.architecture.name + ".");
  read_layers(keys, config);
  read_attention(keys, config);
  read_rope(keys, config);
  read_feed_forward(keys, config);
  if (config.hybrid()) read_recurrence(keys, config);
  config.vocabulary = file.tensor("token_embd.weight").rows;
  config.tied = !file.tensors().contains("output.weight");
  config.rope.divisors = file.tensors().contains("rope_freqs.weight");
  check_config(config, file.path());
  if (config.hybrid())
    require_key(keys, "ssm.inner_size", config.recurrent.value_width(),
                "value heads of the size ssm.state_size");
  if (config.has(kRopeSections)) require_turning_sections(keys, config);
  return config;
}

}  // namespace tb
