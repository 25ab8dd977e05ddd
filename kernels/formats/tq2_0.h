// TQ2_0: 256 two-bit codes, each one above its value, then one scale. A byte's codes are 32
// elements apart.
#pragma once

#include <cstdint>

#include "formats/half.h"
#include "formats/low_bit.h"
#include "formats/ternary.h"

namespace tb::tq2_0 {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "tq2_0";
  uint8_t codes[kElements / 4];
  Half scale;
};
static_assert(sizeof(Block) == 66);

inline void unpack(const Block& block, int8_t* codes) {
  for (int chunk = 0; chunk < 8; ++chunk) {
    const uint8_t* bytes = block.codes + 32 * (chunk / 4);
    const int shift = 2 * (chunk % 4);
    for (int i = 0; i < 32; ++i)
      codes[32 * chunk + i] = static_cast<int8_t>(((bytes[i] >> shift) & 3) - 1);
  }
}

inline void quantize(const float* values, Block& block) {
  uint8_t digits[Block::kElements];
  block = {};
  block.scale = quantize_digits(values, Block::kElements, digits);
  for (int i = 0; i < Block::kElements; ++i) {
    block.codes[32 * (i / 128) + i % 32] |= digits[i] << (2 * (i / 32 % 4));
  }
}

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  return ternary_dot(weights, activations, k);
}

}  // namespace tb::tq2_0
