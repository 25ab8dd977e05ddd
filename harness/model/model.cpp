#include "model/model.h"

#include <fmt/format.h>

#include <algorithm>

#include "model/synthetic.h"
#include "model/tensor_specs.h"
#include "support/error.h"
#include "support/random.h"
#include "support/sizes.h"

namespace tb {
namespace {

void touch_pages(const Tensor& tensor) {
  const volatile std::byte* data = tensor.data;
  const size_t page = sizes::page_bytes();
  for (size_t offset = 0; offset < tensor.bytes(); offset += page) {
    [[maybe_unused]] const std::byte value = data[offset];
  }
  move_to_bound_nodes({tensor.data, tensor.bytes()});
}

// Every architecture that llama.cpp runs names its tensors in the same way.
std::vector<MatrixUse> uses_by_name(const Model& model) {
  std::vector<MatrixUse> uses;
  for (const Tensor& tensor : model.tensors) {
    if (tensor.name == (model.config.tied ? "token_embd.weight" : "output.weight")) {
      uses.push_back({&tensor, Role::kHead});
    } else if (tensor.name.starts_with("blk.") && tensor.name.ends_with(".weight") &&
               tensor.rows > 1) {
      const bool routed = tensor.name.ends_with("_exps.weight");
      uses.push_back(
          {&tensor, Role::kProjection, routed ? model.config.experts_used : tensor.count});
    }
  }
  return uses;
}

}  // namespace

size_t Model::bytes() const {
  size_t sum = 0;
  for (const Tensor& tensor : tensors) sum += tensor.bytes();
  return sum;
}

const Tensor* Model::find(std::string_view tensor) const {
  const auto found = std::ranges::find(tensors, tensor, &Tensor::name);
  return found == tensors.end() ? nullptr : &*found;
}

Model slice(Model model, int64_t layers) {
  if (layers < 1) throw InputError(fmt::format("a slice cannot have {} layers", layers));
  ModelConfig& config = model.config;
  if (layers >= config.layers || !model.foreign.empty()) return model;
  layers = std::min(sizes::round_up(layers, config.period), config.layers);
  config.vocabulary = sizes::divide_up(config.vocabulary * layers, config.layers);
  config.layers = layers;

  // The tensors without a layer come first, so a slice's are a prefix of the whole model's.
  const std::vector<TensorSpec> specs = tensor_specs(config);
  model.tensors.resize(specs.size());
  for (size_t i = 0; i < specs.size(); ++i) model.tensors[i].rows = specs[i].tensor.rows;
  return model;
}

void load_weights(Model& model, Arena& arena, uint64_t seed) {
  if (!model.synthetic()) {
    std::ranges::for_each(model.tensors, touch_pages);
    return;
  }
  const std::vector<TensorSpec> specs = tensor_specs(model.config);
  for (size_t i = 0; i < specs.size(); ++i) {
    Tensor& tensor = model.tensors[i];
    std::byte* data = arena.allocate(tensor.bytes());
    if (specs[i].constant != 0) {
      std::fill_n(reinterpret_cast<float*>(data), tensor.elements(), specs[i].constant);
    } else {
      fill_synthetic(*tensor.format, tensor.k, tensor.rows * tensor.count,
                     derive_seed(seed, tensor.name), data);
    }
    tensor.data = data;
  }
}

std::vector<MatrixUse> matrix_uses(const Model& model) {
  if (!model.foreign.empty()) return uses_by_name(model);
  const std::vector<TensorSpec> specs = tensor_specs(model.config);
  std::vector<MatrixUse> uses;
  for (size_t i = 0; i < specs.size(); ++i) {
    if (!specs[i].multiplied) continue;
    const Tensor& tensor = model.tensors[i];
    uses.push_back({&tensor, specs[i].role, std::min(tensor.count, model.config.experts_used)});
  }
  return uses;
}

}  // namespace tb
