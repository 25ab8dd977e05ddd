// IQ4_NL: 32 nibbles that stand for unevenly spaced levels, and one scale.
#pragma once

#include <cstdint>

#include "formats/levels.h"
#include "formats/low_bit.h"

namespace tb::iq4_nl {

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "iq4_nl";
  Half scale;
  uint8_t nibbles[16];
};
static_assert(sizeof(Block) == 18);

inline void unpack(const Block& block, int8_t* codes) {
  unpack_levels(kIq4Levels, block.nibbles, codes);
}

void quantize(const float* values, Block& block);

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return short_block_dot(weights, activations, k);
}

}  // namespace tb::iq4_nl
