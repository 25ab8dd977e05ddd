#include "model/bound_weights.h"

#include <stdexcept>

namespace tb {
namespace {

std::vector<float> dequantized(const Tensor& tensor) {
  std::vector<float> values(tensor.elements());
  tensor.format->dequantize(tensor.data, values.data(), tensor.elements());
  return values;
}

// A file has each channel's taps together; vectors run along the channels.
std::vector<float> by_tap(const Tensor& tensor) {
  const std::vector<float> values = dequantized(tensor);
  std::vector<float> turned(values.size());
  for (int64_t i = 0; i < tensor.elements(); ++i) {
    turned[i % tensor.k * tensor.rows + i / tensor.k] = values[i];
  }
  return turned;
}

class MatrixBinder {
 public:
  MatrixBinder(const Model& model, WeightStore& store, const EngineOptions& options)
      : model_(model), store_(store), options_(options) {}

  Matrix bind(const Tensor& tensor, bool multiplied) {
    const bool tuned = multiplied && options_.choose && tensor.format->has_kernels();
    Matrix matrix = tuned ? store_.bind(tensor, variant_for(*tensor.format), options_.copy)
                          : bind_plain(tensor);
    const auto rotation = model_.rotations.find(tensor.name);
    if (rotation != model_.rotations.end()) matrix.rotation = rotation->second.get();
    return matrix;
  }

 private:
  const Variant& variant_for(const Format& format) {
    const auto [entry, fresh] = variants_.try_emplace(&format);
    Variant& variant = entry->second;
    if (fresh) variant = options_.choose(format);
    if (variant.kernel == nullptr) {
      throw std::runtime_error(variant.id + " cannot run: " + variant.unavailable);
    }
    return variant;
  }

  const Model& model_;
  WeightStore& store_;
  const EngineOptions& options_;
  std::map<const Format*, Variant> variants_;
};

}  // namespace

BoundModel::BoundModel(const Model& model, WeightStore& store, const EngineOptions& options)
    : layers(model.config.layers) {
  MatrixBinder binder(model, store, options);
  const std::vector<TensorSpec> specs = tensor_specs(model.config);
  for (size_t i = 0; i < specs.size(); ++i) {
    const TensorSpec& spec = specs[i];
    const Tensor& tensor = model.tensors[i];
    if (tensor.data == nullptr) throw std::logic_error(model.name + " has no weights loaded");
    BoundWeights& weights = spec.layer == kNoLayer ? outer : layers[spec.layer];
    if (spec.slot == Slot::kEmbedding) {
      weights.matrices[Slot::kEmbedding] = binder.bind(tensor, false);
      if (spec.multiplied) weights.matrices[Slot::kOutput] = binder.bind(tensor, true);
    } else if (spec.multiplied) {
      weights.matrices[spec.slot] = binder.bind(tensor, true);
    } else {
      weights.vectors[spec.slot] =
          spec.slot == Slot::kConvolution ? by_tap(tensor) : dequantized(tensor);
    }
  }
}

}  // namespace tb
