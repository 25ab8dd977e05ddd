// Q5_1: 32 unsigned five-bit codes, a scale, and a minimum that is added.
#pragma once

#include <cstdint>

#include "formats/nibbles.h"
#include "formats/with_minimum.h"

namespace tb::q5_1 {

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q5_1";
  Half scale;
  Half minimum;
  uint8_t high[4];
  uint8_t nibbles[16];
};
static_assert(sizeof(Block) == 24);

inline void unpack(const Block& block, int8_t* codes) {
  unpack_five_bits(block.nibbles, block.high, codes);
}

inline void quantize(const float* values, Block& block) {
  pack_five_bits(block.nibbles, block.high, with_minimum::fit(values, 31, block));
}

inline void dequantize(const Block& block, float* values) {
  with_minimum::dequantize(block, values);
}

inline float reference_dot(const Block* weights, const q8_1::Block* activations, int64_t k) {
  return with_minimum::dot(weights, activations, k);
}

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return with_minimum::dot(weights, activations, k);
}

}  // namespace tb::q5_1
