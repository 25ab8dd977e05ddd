// F16, as blocks of one element. Both a weight and an activation format.
#pragma once

#include "formats/float_dot.h"
#include "formats/half.h"

namespace tb::f16 {

struct Block {
  static constexpr int kElements = 1;
  static constexpr const char* kName = "f16";
  Half value;
};

inline void quantize(const float* value, Block& block) { block.value = to_half(*value); }
inline void dequantize(const Block& block, float* value) { *value = to_float(block.value); }

inline float reference_dot(const Block* weights, const Block* activations, int64_t k) {
  return float_dot(weights, activations, k);
}

}  // namespace tb::f16
