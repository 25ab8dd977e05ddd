// A model's tensors, ready for one arm's forward pass.
#pragma once

#include <map>
#include <vector>

#include "model/architecture.h"
#include "model/engine.h"
#include "model/matrix.h"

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

struct BoundModel {
  BoundModel(const Model& model, WeightStore& store, const EngineOptions& options);

  // kEmbedding is always plain rows, and kOutput is there even if it is tied.
  BoundWeights outer;
  std::vector<BoundWeights> layers;
};

}  // namespace tb
