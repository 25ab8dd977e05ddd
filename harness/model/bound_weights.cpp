#include "model/bound_weights.h"

#include <stdexcept>

namespace tb {
namespace {

std::vector<float> dequantized(const Tensor& tensor) {
  std::vector<float> values(tensor.elements());
  tensor.format->dequantize(tensor.data, values.data(), tensor.elements());
  return values;
}

// Transposes a convolution's weights: a file has a row for each channel, and SIMD wants one per
// tap.
std::vector<float> by_tap(const Tensor& tensor) {
  const std::vector<float> values = dequantized(tensor);
  std::vector<float> transposed(values.size());
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    transposed[i % tensor.k * tensor.rows + i / tensor.k] = values[i];
  }
  return transposed;
}

}  // namespace

BoundModel::BoundModel(const Model& model, WeightStore& store, const VariantChoice& choose,
                       int copy)
    : layers(model.config.layers) {
  std::map<const Format*, std::optional<Variant>> variants;
  const auto variant_for = [&](const Format* format) -> const Variant* {
    if (!variants.contains(format)) variants[format] = choose(*format);
    const std::optional<Variant>& variant = variants[format];
    if (!variant) return nullptr;
    if (variant->kernel != nullptr) return &*variant;
    throw std::runtime_error(variant->id + " cannot run: " + variant->unavailable);
  };
  const auto bind = [&](const Tensor& tensor, bool multiplied) {
    const Variant* variant = multiplied && choose ? variant_for(tensor.format) : nullptr;
    Matrix matrix = variant != nullptr ? store.bind(tensor, *variant, copy) : bind_plain(tensor);
    const auto rotation = model.rotations.find(tensor.name);
    if (rotation != model.rotations.end()) matrix.rotation = rotation->second.get();
    return matrix;
  };

  const std::vector<TensorSpec> specs = tensor_specs(model.config);
  for (size_t i = 0; i < specs.size(); ++i) {
    const TensorSpec& spec = specs[i];
    const Tensor& tensor = model.tensors[i];
    if (tensor.data == nullptr) throw std::logic_error(model.name + " has no weights loaded");
    BoundWeights& weights = spec.layer == kNoLayer ? outer : layers[spec.layer];
    if (spec.slot == Slot::kEmbedding) {
      weights.matrices[Slot::kEmbedding] = bind(tensor, false);
      if (spec.multiplied) weights.matrices[Slot::kOutput] = bind(tensor, true);
    } else if (spec.multiplied) {
      weights.matrices[spec.slot] = bind(tensor, true);
    } else {
      weights.vectors[spec.slot] =
          spec.slot == Slot::kConvolution ? by_tap(tensor) : dequantized(tensor);
    }
  }
}

}  // namespace tb
