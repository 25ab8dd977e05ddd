// The tensors that a configuration calls for: the one list behind files, shapes and the engine.
#pragma once

#include <cstdint>
#include <vector>

#include "model/config.h"
#include "model/profile.h"
#include "model/tensor.h"

namespace tb {

// What a tensor does in its layer, or in the model if it has no layer.
enum class Slot : uint8_t {
  kEmbedding,
  kOutputNorm,
  kOutput,
  kRopeDivisors,
  kMixerNorm,
  kMixerOutput,
  kQuery,
  kKey,
  kValue,
  kQueryNorm,
  kKeyNorm,
  kChannels,
  kOutputGate,
  kConvolution,
  kAlpha,
  kBeta,
  kStepBias,
  kDecayRate,
  kStateNorm,
  kFeedForwardNorm,
  kRouter,
  kGate,
  kUp,
  kDown,
  kSharedRouter,
  kSharedGate,
  kSharedUp,
  kSharedDown,
};

inline constexpr int64_t kNoLayer = -1;

struct TensorSpec {
  Tensor tensor;  // without format and data
  Slot slot{};
  int64_t layer = kNoLayer;

  // Whether it is the matrix of a product. The embedding table is one only if it is tied.
  bool multiplied = false;
  Role role = Role::kProjection;
  float constant = 0;  // of every element in a synthetic model; 0 for random weights
};

// In the order of Model::tensors.
std::vector<TensorSpec> tensor_specs(const ModelConfig& config);

}  // namespace tb
