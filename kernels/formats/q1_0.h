// Q1_0: 128 signs and one scale. A set bit is +1, a clear bit -1.
#pragma once

#include <cmath>
#include <cstdint>

#include "formats/half.h"
#include "formats/low_bit.h"

namespace tb::q1_0 {

struct Block {
  static constexpr int kElements = 128;
  static constexpr const char* kName = "q1_0";
  Half scale;
  uint8_t signs[kElements / 8];
};
static_assert(sizeof(Block) == 18);

inline constexpr int kSubBlocks = Block::kElements / q8_0::Block::kElements;

// The activations under one block of weights.
struct Activations {
  static constexpr int kElements = Block::kElements;
  q8_0::Block blocks[kSubBlocks];
};

inline void unpack(const Block& block, int8_t* codes) {
  for (int byte = 0; byte < Block::kElements / 8; ++byte) {
    for (int bit = 0; bit < 8; ++bit) {
      codes[8 * byte + bit] = static_cast<int8_t>(2 * ((block.signs[byte] >> bit) & 1) - 1);
    }
  }
}

inline void quantize(const float* values, Block& block) {
  float magnitudes = 0;
  block = {};
  for (int i = 0; i < Block::kElements; ++i) {
    magnitudes += std::fabs(values[i]);
    if (values[i] >= 0) block.signs[i / 8] |= 1U << (i % 8);
  }
  block.scale = to_half(magnitudes / Block::kElements);
}

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return low_bit_dot(weights, activations, k);
}

}  // namespace tb::q1_0
