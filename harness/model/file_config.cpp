#include "model/file_config.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <numeric>

namespace tb {
namespace {

// Names of keys are given without the architecture's prefix.
class ConfigReader {
 public:
  explicit ConfigReader(const GgufFile& file) : file_(file), keys_(file.metadata()) {}

  ModelConfig read() {
    config_.architecture = keys_.text("general.architecture");
    check_architecture(config_.architecture, file_.path().string());
    read_layers();
    read_attention();
    read_rope();
    read_feed_forward();
    if (config_.hybrid()) read_recurrence();
    config_.vocabulary = file_.tensor("token_embd.weight").rows;
    config_.tied = !file_.tensors().contains("output.weight");
    check_config(config_, file_.path().string());
    if (config_.hybrid()) {
      require("ssm.inner_size", config_.recurrent.value_width(),
              "value heads of the size ssm.state_size");
      require_turning_sections();
    }
    return config_;
  }

 private:
  [[nodiscard]] std::string key(std::string_view name) const {
    return fmt::format("{}.{}", config_.architecture, name);
  }

  [[nodiscard]] int64_t integer(std::string_view name, std::optional<int64_t> fallback = {}) const {
    return keys_.integer(key(name), fallback);
  }

  // For a key that may also list a value for each layer.
  [[nodiscard]] int64_t in_every_layer(std::string_view name,
                                       std::optional<int64_t> fallback = {}) const {
    if (!keys_.is_array(key(name))) return integer(name, fallback);
    const std::vector<int64_t> values = layer_values(name);
    if (std::ranges::adjacent_find(values, std::not_equal_to()) != values.end())
      refuse(name, "differs between layers", "layers of one size");
    return values.front();
  }

  // One for each layer of the forward pass, and at least one.
  [[nodiscard]] std::vector<int64_t> layer_values(std::string_view name) const {
    std::vector<int64_t> values = keys_.integers(key(name));
    if (config_.layers < 1 || std::ssize(values) < config_.layers)
      keys_.fail(key(name), "does not have a value for each layer");
    values.resize(config_.layers);
    return values;
  }

  [[noreturn]] void refuse(std::string_view name, std::string_view found,
                           std::string_view supported) const {
    keys_.fail(key(name), fmt::format("{}, but tierbench's engine has only {}", found, supported));
  }

  // The key is absent, or has the value that describes what the engine does.
  void require(std::string_view name, int64_t value, std::string_view supported) const {
    if (const int64_t found = integer(name, value); found != value)
      refuse(name, fmt::format("is {}", found), supported);
  }

  // Layers for multi-token prediction follow the model's own, and a forward pass leaves them out.
  void read_layers() {
    config_.layers = integer("block_count");
    config_.hidden = integer("embedding_length");
    if (!config_.hybrid())
      require("nextn_predict_layers", 0, "hybrids with layers for multi-token prediction");
    const int64_t extra = integer("nextn_predict_layers", 0);
    if (extra < 0 || (extra > 0 && extra > config_.layers))
      keys_.fail(key("nextn_predict_layers"), "is out of range");
    config_.layers -= extra;
  }

  void read_attention() {
    config_.heads = in_every_layer("attention.head_count");
    config_.kv_heads = in_every_layer("attention.head_count_kv", config_.heads);
    config_.head_size =
        integer("attention.key_length", config_.hidden / std::max<int64_t>(config_.heads, 1));
    config_.epsilon = keys_.real(key("attention.layer_norm_rms_epsilon"));
    require("attention.value_length", config_.head_size, "values as long as the keys");
    if (integer("attention.causal", 1) == 0)
      refuse("attention.causal", "is false", "causal attention");
  }

  void read_rope() {
    RopeConfig& rope = config_.rope;
    rope.base = keys_.real(key("rope.freq_base"), rope.base);
    rope.dimensions = integer("rope.dimension_count", config_.head_size);
    rope.divisors = file_.tensors().contains("rope_freqs.weight");
    rope.attention_factor = keys_.real(key("rope.scaling.attn_factor"), 1);

    const std::string_view scaling = keys_.text(key("rope.scaling.type"), "linear");
    if (scaling != "none" && scaling != "linear" && scaling != "yarn")
      keys_.fail(key("rope.scaling.type"), "is not one of none, linear and yarn");
    // The factor's old name counts for YaRN too, and only where the new one is absent.
    const bool new_name = keys_.has(key("rope.scaling.factor"));
    const double factor =
        keys_.real(key(new_name ? "rope.scaling.factor" : "rope.scale_linear"), 0);
    if (factor != 0 && scaling == "linear") rope.linear_factor = factor;
    if (factor != 0 && scaling == "yarn") {
      rope.yarn_factor = factor;
      rope.yarn_context = integer("rope.scaling.original_context_length", 0);
      if (rope.yarn_context == 0) rope.yarn_context = integer("context_length", 0);
    }
  }

  void read_feed_forward() {
    if (!config_.routed()) {
      require("expert_count", 0, "dense layers in this architecture");
      config_.feed_forward = in_every_layer("feed_forward_length");
      return;
    }
    config_.feed_forward = in_every_layer("expert_feed_forward_length");
    config_.experts = integer("expert_count");
    config_.experts_used = in_every_layer("expert_used_count");
    if (config_.hybrid())
      config_.shared_feed_forward = integer("expert_shared_feed_forward_length");
    if (const int64_t groups = integer("expert_group_count", 0); groups > 1)
      refuse("expert_group_count", fmt::format("is {}", groups), "routing among all experts");
  }

  void read_recurrence() {
    config_.recurrent = {.key_heads = integer("ssm.group_count"),
                         .value_heads = integer("ssm.time_step_rank"),
                         .head_size = integer("ssm.state_size"),
                         .convolution = integer("ssm.conv_kernel")};
    // A list of the layers that recur takes the interval's place.
    constexpr std::string_view kList = "attention.recurrent_layers";
    if (!keys_.has(key(kList))) {
      config_.period = integer("full_attention_interval", 4);
      return;
    }
    const std::vector<int64_t> recurs = layer_values(kList);
    config_.period = std::ranges::find(recurs, 0) - recurs.begin() + 1;
    for (int64_t layer = 0; layer < config_.layers; ++layer) {
      if (config_.attends(layer) != (recurs[layer] == 0))
        refuse(kList, "is irregular", "attention at a fixed interval");
    }
  }

  // The pairs of a head are dealt in turn to three axes, until each has its section's count, and
  // then to a fourth. Text has its position on the first three and 0 on the fourth, so a pair that
  // falls to the fourth would never turn.
  void require_turning_sections() const {
    constexpr std::string_view kName = "rope.dimension_sections";
    if (!keys_.has(key(kName))) return;
    std::vector<int64_t> sections = keys_.integers(key(kName));
    sections.resize(4);
    const auto fits = [&](int64_t count) { return count >= 0 && count <= config_.head_size; };
    if (!std::ranges::all_of(sections, fits) || std::ranges::max(sections) == 0)
      keys_.fail(key(kName), "is out of range");
    const int64_t dealt = std::reduce(sections.begin(), sections.end());
    for (int64_t pair = 0; pair < std::min(dealt, config_.rope.dimensions / 2); ++pair) {
      if (pair / 3 >= sections[pair % 3])
        refuse(kName, fmt::format("keeps pair {} still", pair), "RoPE that turns every pair");
    }
  }

  const GgufFile& file_;
  const GgufMetadata& keys_;
  ModelConfig config_;
};

}  // namespace

ModelConfig read_file_config(const GgufFile& file) { return ConfigReader(file).read(); }

}  // namespace tb
