// A model's tensors, ready for one arm's forward pass.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "model/model.h"
#include "model/tensor_specs.h"
#include "model/weight_store.h"

namespace tb {

// Those of one layer, or those outside the layers.
struct BoundWeights {
  std::map<Slot, Matrix> matrices;
  std::map<Slot, std::vector<float>> vectors;

  [[nodiscard]] const Matrix* matrix(Slot slot) const { return &matrices.at(slot); }

  // Null if there is none.
  [[nodiscard]] const float* vector(Slot slot) const {
    const auto found = vectors.find(slot);
    return found == vectors.end() ? nullptr : found->second.data();
  }
};

// Asked once for each of the model's formats. One that gets no variant runs on plain code.
using VariantChoice = std::function<std::optional<Variant>(const Format&)>;

struct BoundModel {
  // `copy` is as in WeightStore::bind.
  BoundModel(const Model& model, WeightStore& store, const VariantChoice& choose, int copy);

  // kEmbedding is always plain rows, and kOutput is there even if it is tied.
  BoundWeights outer;
  std::vector<BoundWeights> layers;
};

}  // namespace tb
