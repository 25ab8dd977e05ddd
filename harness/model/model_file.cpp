// Describes a model from a GGUF file's header.
#include <fmt/core.h>

#include <set>

#include "model/architecture.h"
#include "model/file_config.h"
#include "model/gguf.h"
#include "model/model.h"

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
  model.config = read_file_config(*model.file);
  model.whole_layers = model.config.layers;
  for (const TensorSpec& spec : tensor_specs(model.config)) {
    model.tensors.push_back(matching_tensor(*model.file, spec.tensor));
  }
  refuse_unused_tensors(model);
  model.rotations = read_rotations(model.file->metadata(), model.config);
  return model;
}

}  // namespace tb
