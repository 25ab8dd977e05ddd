// Q5_0: 32 five-bit codes, each 16 above its value, and one scale.
#pragma once

#include <algorithm>
#include <cstdint>

#include "formats/low_bit.h"
#include "formats/nibbles.h"

namespace tb::q5_0 {

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q5_0";
  Half scale;
  uint8_t high[4];
  uint8_t nibbles[16];
};
static_assert(sizeof(Block) == 22);

inline void unpack(const Block& block, int8_t* codes) {
  unpack_five_bits(block.nibbles, block.high, codes);
  for (int i = 0; i < Block::kElements; ++i) codes[i] = static_cast<int8_t>(codes[i] - 16);
}

inline void quantize(const float* values, Block& block) {
  const float scale = peak(values, Block::kElements) / -16;
  const float inverse = inverse_or_zero(scale);
  block.scale = to_half(scale);
  pack_five_bits(block.nibbles, block.high, [&](int i) {
    return std::min(31, static_cast<int>(values[i] * inverse + 16.5F));
  });
}

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return short_block_dot(weights, activations, k);
}

}  // namespace tb::q5_0
