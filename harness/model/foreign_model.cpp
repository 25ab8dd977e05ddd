// Describes a GGUF file of any architecture, as far as sizing its cells needs.
#include <algorithm>

#include "model/gguf.h"
#include "model/model.h"
#include "support/error.h"

namespace tb {
namespace {

// The count may differ between layers.
int64_t most_experts_used(const GgufMetadata& keys, const std::string& architecture) {
  const std::string key = architecture + ".expert_used_count";
  if (!keys.is_array(key)) return keys.integer(key, 1);
  const std::vector<int64_t> counts = keys.integers(key);
  return counts.empty() ? 1 : std::ranges::max(counts);
}

Model describe_foreign(const std::filesystem::path& path, std::string reason) {
  Model model;
  model.file = std::make_shared<GgufFile>(path);
  model.name = path.filename();
  model.foreign = std::move(reason);
  const GgufMetadata& keys = model.file->metadata();
  ModelConfig& config = model.config;
  config.architecture = keys.text("general.architecture");
  config.layers = model.whole_layers =
      std::max<int64_t>(keys.integer(config.architecture + ".block_count"), 1);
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
  config.experts_used =
      std::clamp<int64_t>(most_experts_used(keys, config.architecture), 1, config.experts);
  check_sizes(config, path.string());
  return model;
}

}  // namespace

Model describe_any_file(const std::filesystem::path& path) {
  try {
    return describe_file(path);
  } catch (const InputError& error) {
    return describe_foreign(path, error.what());  // a damaged file fails again
  }
}

}  // namespace tb
