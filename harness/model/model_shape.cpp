// Describes a synthetic model from a shape's TOML file.
#include <fmt/core.h>
#include <toml++/toml.h>

#include <algorithm>

#include "model/architecture.h"
#include "model/model.h"
#include "support/error.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/text.h"

namespace tb {
namespace {

// It also bounds how deep dotted keys can nest, which the TOML library follows by recursion.
constexpr size_t kMostShapeBytes = 16 << 10;

std::filesystem::path shapes_dir() { return data_dir() / "scenarios" / "shapes"; }

// Remembers which keys were asked for, so that it can refuse the others.
class ShapeFile {
 public:
  explicit ShapeFile(const std::filesystem::path& path) : path_(path.string()) {
    try {
      table_ = toml::parse(read_file(path, kMostShapeBytes));
    } catch (const toml::parse_error& error) {
      fail(error.source(), error.description());
    }
  }

  // Leaves `field` as it is if the key is absent.
  template <class T>
  void read(const std::string& key, T& field) {
    known_.push_back(key);
    const toml::node* node = table_.get(key);
    if (node == nullptr) return;
    const std::optional<T> value = node->value<T>();
    if (!value) fail(node->source(), fmt::format("'{}' has the wrong type", key));
    field = *value;
  }

  void refuse_other_keys() const {
    for (const auto& [key, node] : table_) {
      if (std::ranges::find(known_, key.str()) != known_.end()) continue;
      fail(key.source(),
           fmt::format("unknown key '{}'; {}", key.str(), suggestion(key.str(), known_)));
    }
  }

 private:
  [[noreturn]] void fail(const toml::source_region& place, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", path_, place.begin.line, cause));
  }

  std::string path_;
  toml::table table_;
  std::vector<std::string> known_;
};

std::string exact_shape_name(std::string_view typed) {
  if (const auto name = find_shape(typed)) return *name;
  throw InputError(fmt::format("unknown shape '{}'; {}", typed, suggestion(typed, shape_names())));
}

// Each layer goes to the share that is furthest behind its due, so a slice keeps the mix.
std::vector<const Format*> expert_formats(const FormatMix& mix, int64_t layers) {
  std::vector<const Format*> formats(layers, mix.rest);
  if (mix.experts.empty()) return formats;
  double sum = 0;
  for (const FormatMix::Share& share : mix.experts) sum += share.layers;
  std::vector<double> due(mix.experts.size());
  for (const Format*& format : formats) {
    for (size_t i = 0; i < due.size(); ++i) due[i] += mix.experts[i].layers / sum;
    const auto chosen = std::ranges::max_element(due);
    *chosen -= 1;
    format = mix.experts[chosen - due.begin()].format;
  }
  return formats;
}

const Format* synthetic_format(const TensorSpec& spec, const Format* rest,
                               const std::vector<const Format*>& experts) {
  switch (spec.slot) {
    case Slot::kGate:
    case Slot::kUp:
    case Slot::kDown:
      return experts[spec.layer];
    case Slot::kEmbedding:
      return rest;
    case Slot::kRouter:
    case Slot::kSharedRouter:
      return find_format("f32");
    default:
      return spec.multiplied ? rest : find_format("f32");
  }
}

}  // namespace

std::vector<std::string> shape_names() {
  std::vector<std::string> names;
  for (const auto& entry : std::filesystem::directory_iterator(shapes_dir())) {
    if (entry.path().extension() == ".toml")
      names.push_back(name_as_text(entry.path().stem().string()));
  }
  std::ranges::sort(names);
  return names;
}

ModelConfig read_shape(const std::filesystem::path& path) {
  ShapeFile file(path);
  ModelConfig config;
  file.read("architecture", config.architecture);
  check_architecture(config.architecture, path.string());
  file.read("layers", config.layers);
  file.read("hidden", config.hidden);
  file.read("feed_forward", config.feed_forward);
  file.read("heads", config.heads);
  file.read("kv_heads", config.kv_heads);
  file.read("head_size", config.head_size);
  file.read("vocabulary", config.vocabulary);
  file.read("tied", config.tied);
  file.read("epsilon", config.epsilon);
  config.rope.dimensions = config.head_size;
  file.read("rope_dimensions", config.rope.dimensions);
  file.read("rope_base", config.rope.base);
  file.read("yarn_factor", config.rope.yarn_factor);
  file.read("yarn_context", config.rope.yarn_context);
  if (config.routed()) {
    file.read("experts", config.experts);
    file.read("experts_used", config.experts_used);
    file.read("shared_feed_forward", config.shared_feed_forward);
  }
  if (config.hybrid()) {
    file.read("period", config.period);
    file.read("recurrent_key_heads", config.recurrent.key_heads);
    file.read("recurrent_value_heads", config.recurrent.value_heads);
    file.read("recurrent_head_size", config.recurrent.head_size);
    file.read("convolution", config.recurrent.convolution);
  }
  file.refuse_other_keys();
  check_config(config, path.string());
  return config;
}

ModelConfig shape_config(std::string_view shape) {
  return read_shape(shapes_dir() / (name_from_text(exact_shape_name(shape)) + ".toml"));
}

Model describe_config(std::string name, const ModelConfig& config, const FormatMix& formats) {
  Model model = {.name = std::move(name), .config = config, .whole_layers = config.layers};
  const std::vector<const Format*> experts = expert_formats(formats, config.layers);
  for (const TensorSpec& spec : tensor_specs(config)) {
    Tensor& tensor = model.tensors.emplace_back(spec.tensor);
    tensor.format = synthetic_format(spec, formats.rest, experts);
    if (tensor.format->holds(tensor.k)) continue;
    throw InputError(fmt::format("{}: tensor '{}' has rows of {} elements, but {} has blocks of {}",
                                 model.name, tensor.name, tensor.k, tensor.format->name,
                                 tensor.format->block_elements));
  }
  return model;
}

Model describe_shape(std::string_view shape, const FormatMix& formats) {
  return describe_config(exact_shape_name(shape), shape_config(shape), formats);
}

std::optional<std::string> find_shape(std::string_view name) {
  for (const std::string& shape : shape_names()) {
    if (same_name(shape, utf8_text(name))) return shape;
  }
  return std::nullopt;
}

}  // namespace tb
