// Describes a synthetic model from a shape's TOML file.
#include <fmt/format.h>

#include <algorithm>
#include <cfloat>
#include <ranges>

#include "model/model.h"
#include "model/tensor_specs.h"
#include "support/files.h"
#include "support/name_text.h"
#include "support/text.h"
#include "support/toml_table.h"
#include "variants/registry.h"

namespace tb {
namespace {

constexpr size_t kMostShapeBytes = 16 << 10;

std::filesystem::path shapes_dir() { return data_dir() / "scenarios" / "shapes"; }

// The keys of whole numbers that a shape of this architecture may have.
std::map<std::string, int64_t*> size_keys(ModelConfig& config) {
  std::map<std::string, int64_t*> keys = {{"layers", &config.layers},
                                          {"hidden", &config.hidden},
                                          {"feed_forward", &config.feed_forward},
                                          {"heads", &config.heads},
                                          {"kv_heads", &config.kv_heads},
                                          {"head_size", &config.head_size},
                                          {"vocabulary", &config.vocabulary},
                                          {"rope_dimensions", &config.rope.dimensions},
                                          {"yarn_context", &config.rope.yarn_context}};
  if (config.routed()) {
    keys.insert({{"experts", &config.experts},
                 {"experts_used", &config.experts_used},
                 {"shared_feed_forward", &config.shared_feed_forward}});
  }
  if (config.hybrid()) {
    keys.insert({{"period", &config.period},
                 {"recurrent_key_heads", &config.recurrent.key_heads},
                 {"recurrent_value_heads", &config.recurrent.value_heads},
                 {"recurrent_head_size", &config.recurrent.head_size},
                 {"convolution", &config.recurrent.convolution}});
  }
  return keys;
}

std::string exact_shape_name(std::string_view typed) {
  if (const auto name = find_shape(typed)) return *name;
  throw InputError(fmt::format("unknown shape '{}'; {}", typed, suggestion(typed, shape_names())));
}

std::filesystem::path shape_file(std::string_view typed) {
  return shapes_dir() / (name_from_text(exact_shape_name(typed)) + ".toml");
}

// A shape that is like another has its sizes, and fixes the formats of some matrices.
struct MixedShape {
  std::string like;
  std::vector<FormatMix::Fixed> fixed;
};

FormatMix::Fixed read_fixed(const toml::node& node) {
  const TomlTable table(node, {"format", "tensors", "layers"});
  FormatMix::Fixed fixed;
  table.read("format", fixed.format,
             [](const toml::node& name) { return &parse_format(toml_text(name)); });
  table.read_list("tensors", fixed.tensors, toml_text);
  table.read_list("layers", fixed.layers,
                  [](const toml::node& layer) { return toml_integer(layer, 0, INT32_MAX); });
  if (fixed.format == nullptr || fixed.tensors.empty())
    throw InputError("expected a format and its tensors");
  return fixed;
}

// Like itself, if it names no other.
MixedShape read_mixed_shape(std::string_view shape) {
  const std::filesystem::path path = shape_file(shape);
  const toml::table root = parse_toml(read_file(path, kMostShapeBytes), path);
  MixedShape mixed{.like = std::string(shape)};
  if (!root.contains("like")) return mixed;
  const TomlTable file(root, {"like", "fixed"});
  file.read("like", mixed.like,
            [](const toml::node& node) { return exact_shape_name(toml_text(node)); });
  file.read_list("fixed", mixed.fixed, read_fixed);
  return mixed;
}

void fix_formats(Model& model, const std::vector<TensorSpec>& specs,
                 const FormatMix::Fixed& fixed) {
  for (const std::string& name : fixed.tensors) {
    bool found = false;
    for (size_t i = 0; i < specs.size(); ++i) {
      const int64_t layer = specs[i].layer;
      const std::string prefix = layer == kNoLayer ? "" : fmt::format("blk.{}.", layer);
      const bool in_layers = fixed.layers.empty() || std::ranges::count(fixed.layers, layer) > 0;
      if (specs[i].tensor.name != prefix + name + ".weight" || !in_layers) continue;
      if (model.tensors[i].format->name == "f32") break;
      model.tensors[i].format = fixed.format;
      found = true;
    }
    if (!found)
      throw InputError(fmt::format("{}: it has no quantized matrix '{}'", model.name, name));
  }
}

// Each layer gets the format that is furthest behind its share so far, so a slice keeps the mix.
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
  const Slot slot = spec.slot;
  if (slot == Slot::kGate || slot == Slot::kUp || slot == Slot::kDown) return experts[spec.layer];
  const bool is_router = slot == Slot::kRouter || slot == Slot::kSharedRouter;
  return slot == Slot::kEmbedding || (spec.multiplied && !is_router) ? rest : find_format("f32");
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
  const toml::table root = parse_toml(read_file(path, kMostShapeBytes), path);
  ModelConfig config = {architecture_named(root["architecture"].value_or(""), path)};
  const auto counts = size_keys(config);
  const std::map<std::string, double*> reals = {{"epsilon", &config.epsilon},
                                                {"rope_base", &config.rope.base},
                                                {"yarn_factor", &config.rope.yarn_factor}};
  std::vector<std::string> known = {"architecture", "tied"};
  std::ranges::copy(std::views::keys(counts), std::back_inserter(known));
  std::ranges::copy(std::views::keys(reals), std::back_inserter(known));

  const TomlTable file(root, known);
  for (const auto& [key, count] : counts)
    file.read(key, *count, [](const toml::node& node) { return toml_integer(node, 0, INT32_MAX); });
  for (const auto& [key, real] : reals)
    file.read(key, *real, [](const toml::node& node) { return toml_number(node, 0, FLT_MAX); });
  file.read("tied", config.tied, [](const toml::node& node) {
    if (const auto flag = node.value<bool>()) return *flag;
    throw InputError("expected true or false");
  });
  if (!root.contains("rope_dimensions")) config.rope.dimensions = config.head_size;
  check_config(config, path.string());
  return config;
}

ModelConfig shape_config(std::string_view shape) {
  return read_shape(shape_file(read_mixed_shape(shape).like));
}

Model describe_config(std::string name, const ModelConfig& config, const FormatMix& formats) {
  Model model = {.name = std::move(name), .config = config, .whole_layers = config.layers};
  const std::vector<const Format*> experts = expert_formats(formats, config.layers);
  const std::vector<TensorSpec> specs = tensor_specs(config);
  for (const TensorSpec& spec : specs)
    model.tensors.emplace_back(spec.tensor).format = synthetic_format(spec, formats.rest, experts);
  for (const FormatMix::Fixed& fixed : formats.fixed) fix_formats(model, specs, fixed);
  for (const Tensor& tensor : model.tensors) {
    if (tensor.format->holds(tensor.k)) continue;
    throw InputError(fmt::format("{}: tensor '{}' has rows of {} elements, but {} has blocks of {}",
                                 model.name, tensor.name, tensor.k, tensor.format->name,
                                 tensor.format->block_elements));
  }
  return model;
}

Model describe_shape(std::string_view shape, FormatMix formats) {
  formats.fixed = read_mixed_shape(shape).fixed;
  return describe_config(exact_shape_name(shape), shape_config(shape), formats);
}

std::optional<std::string> find_shape(std::string_view name) {
  for (const std::string& shape : shape_names()) {
    if (same_name(shape, utf8_text(name))) return shape;
  }
  return std::nullopt;
}

}  // namespace tb
