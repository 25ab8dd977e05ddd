// Q8_0: 32 signed bytes and one scale. Both a weight and an activation format.
#pragma once

#include <cstdint>
#include <cstring>

#include "formats/half.h"
#include "formats/rounding.h"

namespace tb::q8_0 {

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q8_0";
  Half scale;
  int8_t codes[kElements];
};
static_assert(sizeof(Block) == 34);

inline void unpack(const Block& block, int8_t* codes) {
  std::memcpy(codes, block.codes, sizeof block.codes);
}

inline void quantize(const float* values, Block& block) {
  const float scale = largest_magnitude(values, Block::kElements) / 127;
  const float inverse = inverse_or_zero(scale);
  block.scale = to_half(scale);
  for (int i = 0; i < Block::kElements; ++i) {
    block.codes[i] = static_cast<int8_t>(round_away(values[i] * inverse));
  }
}

inline void dequantize(const Block& block, float* values) {
  const float scale = to_float(block.scale);
  for (int i = 0; i < Block::kElements; ++i) values[i] = static_cast<float>(block.codes[i]) * scale;
}

// The integer product of 32 unpacked weights with one block of activations.
inline int32_t integer_dot(const int8_t* weights, const Block& activations) {
  int32_t sum = 0;
  for (int i = 0; i < Block::kElements; ++i) sum += weights[i] * activations.codes[i];
  return sum;
}

inline float reference_dot(const Block* weights, const Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    const float scale = to_float(weights[b].scale) * to_float(activations[b].scale);
    sum += static_cast<float>(integer_dot(weights[b].codes, activations[b])) * scale;
  }
  return sum;
}

}  // namespace tb::q8_0
