// PTQ1_0: 128 base-3 digits in three runs of bytes, then one scale.
#pragma once

#include <cstdint>

#include "formats/half.h"
#include "formats/low_bit.h"
#include "formats/ternary.h"

namespace tb::ptq1_0 {

struct Block {
  static constexpr int kElements = 128;
  static constexpr const char* kName = "ptq1_0";
  uint8_t head[16];   // elements 0 to 79
  uint8_t middle[8];  // 80 to 119
  uint8_t tail[2];    // 120 to 127
  Half scale;
};
static_assert(sizeof(Block) == 28);

inline void unpack(const Block& block, int8_t* codes) { unpack_base_three(block, codes); }

inline void quantize(const float* values, Block& block) { quantize_base_three(values, block); }

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return low_bit_dot(weights, activations, k);
}

}  // namespace tb::ptq1_0
