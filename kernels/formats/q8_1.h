// Q8_1: Q8_0 activations with the sum of their values, rounded to f16.
#pragma once

#include <cstdint>
#include <numeric>

#include "formats/half.h"
#include "formats/rounding.h"

namespace tb::q8_1 {

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q8_1";
  Half scale;
  Half sum;
  int8_t codes[kElements];
};
static_assert(sizeof(Block) == 36);

// The codes are in place. The sum is of the scale before its rounding.
inline void set_scale(float scale, Block& block) {
  const int total = std::accumulate(block.codes, block.codes + Block::kElements, 0);
  block.scale = to_half(scale);
  block.sum = to_half(static_cast<float>(total) * scale);
}

inline void quantize(const float* values, Block& block) {
  const float scale = largest_magnitude(values, Block::kElements) / 127;
  const float inverse = inverse_or_zero(scale);
  for (int i = 0; i < Block::kElements; ++i)
    block.codes[i] = static_cast<int8_t>(round_away(values[i] * inverse));
  set_scale(scale, block);
}

inline void dequantize(const Block& block, float* values) {
  const float scale = to_float(block.scale);
  for (int i = 0; i < Block::kElements; ++i) values[i] = static_cast<float>(block.codes[i]) * scale;
}

}  // namespace tb::q8_1
