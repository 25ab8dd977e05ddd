// Q4_0: 32 nibbles, each 8 above its value, and one scale. A byte's nibbles are 16 elements apart.
#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/half.h"
#include "formats/low_bit.h"
#include "formats/q8_0.h"
#include "formats/rounding.h"

namespace tb::q4_0 {

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q4_0";
  Half scale;
  uint8_t nibbles[kElements / 2];
};
static_assert(sizeof(Block) == 18);

inline void unpack(const Block& block, int8_t* codes) {
  for (int i = 0; i < 16; ++i) {
    codes[i] = static_cast<int8_t>((block.nibbles[i] & 15) - 8);
    codes[i + 16] = static_cast<int8_t>((block.nibbles[i] >> 4) - 8);
  }
}

inline void quantize(const float* values, Block& block) {
  const float scale = peak(values, Block::kElements) / -8;
  const float inverse = inverse_or_zero(scale);
  const auto code = [&](int i) {
    return std::min(15, static_cast<int>(values[i] * inverse + 8.5F));
  };
  block.scale = to_half(scale);
  for (int i = 0; i < 16; ++i) block.nibbles[i] = static_cast<uint8_t>(code(i) | code(i + 16) << 4);
}

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    int32_t products = 0;
    for (int i = 0; i < 16; ++i) {
      const int byte = weights[b].nibbles[i];
      products += ((byte & 15) - 8) * activations[b].codes[i] +
                  ((byte >> 4) - 8) * activations[b].codes[i + 16];
    }
    sum +=
        static_cast<float>(products) * to_float(weights[b].scale) * to_float(activations[b].scale);
  }
  return sum;
}

}  // namespace tb::q4_0
