// Describes a model from a GGUF file's header.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "model/gguf.h"
#include "model/model.h"
#include "model/tensor_specs.h"
#include "support/error.h"
#include "variants/module.h"

namespace tb {
namespace {

std::string dimensions_text(const Tensor& tensor) {
  return tensor.count == 1 ? fmt::format("[{}, {}]", tensor.k, tensor.rows)
                           : fmt::format("[{}, {}, {}]", tensor.k, tensor.rows, tensor.count);
}

const Tensor& matching_tensor(const GgufFile& file, const Tensor& wanted) {
  const Tensor& found = file.tensor(wanted.name);
  if (found.k != wanted.k || found.rows != wanted.rows || found.count != wanted.count) {
    file.fail(wanted.name, fmt::format("has the shape {} where {} is expected",
                                       dimensions_text(found), dimensions_text(wanted)));
  }
  if (found.format->dequantize == nullptr) {
    file.fail(wanted.name, fmt::format("has the type {}, which tierbench cannot decode. {}",
                                       found.format->name, kHowToNameABuild));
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
    if (used.contains(name) || (model.config.has(kPredictionLayers) && after_last_layer)) continue;
    model.file->fail(name, "has no place in the architecture " + model.config.architecture.name);
  }
}

// Any architecture, as far as sizing its cells needs. `reason` is why our engine cannot run it.
Model describe_foreign(const std::filesystem::path& path, std::string reason) {
  Model model = {.name = path.filename(),
                 .file = std::make_shared<GgufFile>(path),
                 .foreign = std::move(reason)};
  const GgufMetadata& keys = model.file->metadata();
  ModelConfig& config = model.config;
  config.architecture.name = keys.text("general.architecture");
  config.layers = model.whole_layers =
      std::max<int64_t>(keys.integer(config.architecture.name + ".block_count"), 1);
  for (const auto& [name, tensor] : model.file->tensors()) {
    model.tensors.push_back(tensor);
    const bool is_down =
        name.ends_with(".ffn_down.weight") || name.ends_with(".ffn_down_exps.weight");
    if (is_down && tensor.count >= config.experts) {
      config.feed_forward = tensor.k;
      config.experts = tensor.count;
    }
  }
  const Tensor& embeddings = model.file->tensor("token_embd.weight");
  config.hidden = embeddings.k;
  config.vocabulary = embeddings.rows;
  config.tied = model.find("output.weight") == nullptr;
  // The count may differ between layers.
  const std::string key = config.architecture.name + ".expert_used_count";
  for (const int64_t used :
       keys.is_array(key) ? keys.integers(key) : std::vector{keys.integer(key, 1)})
    config.experts_used = std::clamp(used, config.experts_used, config.experts);
  check_sizes(config, path.string());
  return model;
}

}  // namespace

Model describe_file(const std::filesystem::path& path) {
  Model model = {.name = path.filename().string(), .file = std::make_shared<GgufFile>(path)};
  model.config = read_file_config(*model.file);
  model.config.merged_gate_up =
      model.config.routed() && model.file->tensors().contains("blk.0.ffn_gate_up_exps.weight");
  model.whole_layers = model.config.layers;
  for (const TensorSpec& spec : tensor_specs(model.config)) {
    model.tensors.push_back(matching_tensor(*model.file, spec.tensor));
  }
  refuse_unused_tensors(model);
  model.rotations = read_rotations(model.file->metadata(), model.config);
  return model;
}

Model describe_any_file(const std::filesystem::path& path) {
  try {
    return describe_file(path);
  } catch (const InputError& error) {
    return describe_foreign(path, error.what());  // a damaged file fails again
  }
}

}  // namespace tb
