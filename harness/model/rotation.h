// `prism.hadamard`: weights stored in a basis turned by signs and a Walsh-Hadamard transform.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/config.h"

namespace tb {

class GgufMetadata;

struct Rotation {
  int64_t block = 0;         // the transform's size
  std::vector<float> signs;  // one for each input
  int64_t head_size = 0;     // of the pieces that `head_order` moves
  // The input head that each head of the stored basis comes from.
  std::vector<int64_t> head_order;

  // A matrix's input, into the stored basis.
  void apply(const float* input, float* rotated) const;

  // A row of a table, out of it.
  void undo(float* row) const;
};

// By tensor name. Matrices that can share a rotated input share the object.
using Rotations = std::map<std::string, std::shared_ptr<const Rotation>>;

// Empty for a file without the keys. Throws InputError for a rotation that it cannot follow.
Rotations read_rotations(const GgufMetadata& file_keys, const ModelConfig& config);

}  // namespace tb
