// Q2_0: 64 two-bit codes, each one above its value, and one scale. Code 3 is +2.
#pragma once

#include <cstdint>

#include "formats/half.h"
#include "formats/low_bit.h"
#include "formats/ternary.h"

namespace tb::q2_0 {

struct Block {
  static constexpr int kElements = 64;
  static constexpr const char* kName = "q2_0";
  Half scale;
  uint8_t codes[kElements / 4];
};
static_assert(sizeof(Block) == 18);

inline void unpack(const Block& block, int8_t* codes) { unpack_two_bit(block, codes); }

inline void quantize(const float* values, Block& block) { quantize_two_bit(values, block); }

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return low_bit_dot(weights, activations, k);
}

}  // namespace tb::q2_0
