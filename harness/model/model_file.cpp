// Describes a model from a GGUF file's header.
#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "model/architecture.h"
#include "model/gguf.h"
#include "model/model.h"

namespace tb {
namespace {

const Tensor& required_tensor(const GgufFile& file, const std::string& name) {
  const auto found = file.tensors().find(name);
  if (found == file.tensors().end()) file.fail(name, "is missing");
  return found->second;
}

RopeConfig read_rope(const GgufFile& file, const std::string& prefix, int64_t head_size) {
  const GgufMetadata& keys = file.metadata();
  RopeConfig rope;
  rope.base = keys.real(prefix + "rope.freq_base", rope.base);
  rope.dimensions = keys.integer(prefix + "rope.dimension_count", head_size);
  rope.divisors = file.tensors().contains("rope_freqs.weight");

  const std::string_view scaling = keys.text(prefix + "rope.scaling.type", "linear");
  const double factor = keys.real(prefix + "rope.scaling.factor", 0);
  if (scaling != "none" && scaling != "linear" && scaling != "yarn") {
    keys.fail(prefix + "rope.scaling.type", "is not one of none, linear and yarn");
  }
  if (factor != 0 && scaling == "linear") rope.linear_factor = factor;
  if (factor != 0 && scaling == "yarn") {
    rope.yarn_factor = factor;
    rope.yarn_context = keys.integer(prefix + "rope.scaling.original_context_length",
                                     keys.integer(prefix + "context_length", 0));
  }
  return rope;
}

void read_hybrid(const GgufMetadata& keys, const std::string& prefix, ModelConfig& config) {
  config.period = keys.integer(prefix + "full_attention_interval", 4);
  config.recurrent = {.key_heads = keys.integer(prefix + "ssm.group_count"),
                      .value_heads = keys.integer(prefix + "ssm.time_step_rank"),
                      .head_size = keys.integer(prefix + "ssm.state_size"),
                      .convolution = keys.integer(prefix + "ssm.conv_kernel")};
  if (config.routed()) {
    config.shared_feed_forward = keys.integer(prefix + "expert_shared_feed_forward_length");
  }
  // Layers for multi-token prediction follow the model's own, and a forward pass leaves them out.
  const int64_t extra = keys.integer(prefix + "nextn_predict_layers", 0);
  if (extra < 0 || extra > config.layers)
    keys.fail(prefix + "nextn_predict_layers", "is out of range");
  config.layers -= extra;
}

ModelConfig read_config(const GgufFile& file) {
  const GgufMetadata& keys = file.metadata();
  ModelConfig config = {.architecture = std::string(keys.text("general.architecture"))};
  check_architecture(config.architecture, file.path().string());
  const std::string prefix = config.architecture + ".";
  config.layers = keys.integer(prefix + "block_count");
  config.hidden = keys.integer(prefix + "embedding_length");
  config.heads = keys.integer(prefix + "attention.head_count");
  config.kv_heads = keys.integer(prefix + "attention.head_count_kv", config.heads);
  config.head_size = keys.integer(prefix + "attention.key_length",
                                  config.hidden / std::max<int64_t>(config.heads, 1));
  config.epsilon = keys.real(prefix + "attention.layer_norm_rms_epsilon");
  config.vocabulary = required_tensor(file, "token_embd.weight").rows;
  config.tied = !file.tensors().contains("output.weight");
  config.rope = read_rope(file, prefix, config.head_size);
  config.feed_forward =
      keys.integer(prefix + (config.routed() ? "expert_" : "") + "feed_forward_length");
  if (config.routed()) {
    config.experts = keys.integer(prefix + "expert_count");
    config.experts_used = keys.integer(prefix + "expert_used_count");
  }
  if (config.hybrid()) read_hybrid(keys, prefix, config);
  check_config(config, file.path().string());
  return config;
}

std::string dimensions_text(const Tensor& tensor) {
  return tensor.count == 1 ? fmt::format("[{}, {}]", tensor.k, tensor.rows)
                           : fmt::format("[{}, {}, {}]", tensor.k, tensor.rows, tensor.count);
}

const Tensor& matching_tensor(const GgufFile& file, const Tensor& wanted) {
  const Tensor& found = required_tensor(file, wanted.name);
  if (found.k != wanted.k || found.rows != wanted.rows || found.count != wanted.count) {
    file.fail(wanted.name, fmt::format("has the shape {} where {} is expected",
                                       dimensions_text(found), dimensions_text(wanted)));
  }
  if (found.format->dequantize == nullptr) {
    file.fail(wanted.name,
              fmt::format("has the type {}, which tierbench cannot decode", found.format->name));
  }
  return found;
}

// Ignoring a tensor, a bias for instance, would give wrong logits in silence.
void refuse_unused_tensors(const Model& model) {
  std::set<std::string_view> used;
  for (const Tensor& tensor : model.tensors) used.insert(tensor.name);
  for (const auto& [name, tensor] : model.file->tensors()) {
    const bool after_last_layer = name.starts_with("blk.") &&
                                  std::strtoll(name.c_str() + 4, nullptr, 10) >= model.whole_layers;
    if (used.contains(name) || (model.config.hybrid() && after_last_layer)) continue;
    model.file->fail(name, "has no place in the architecture " + model.config.architecture);
  }
}

}  // namespace

Model describe_file(const std::filesystem::path& path) {
  Model model = {.name = path.filename().string(), .file = std::make_shared<GgufFile>(path)};
  model.config = read_config(*model.file);
  model.whole_layers = model.config.layers;
  for (const TensorSpec& spec : tensor_specs(model.config)) {
    model.tensors.push_back(matching_tensor(*model.file, spec.tensor));
  }
  refuse_unused_tensors(model);
  model.rotations = read_rotations(model.file->metadata(), model.config);
  return model;
}

}  // namespace tb
