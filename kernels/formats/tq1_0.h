// TQ1_0: 256 base-3 digits in three runs of bytes, then one scale.
#pragma once

#include <cstdint>

#include "formats/half.h"
#include "formats/low_bit.h"
#include "formats/ternary.h"

namespace tb::tq1_0 {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "tq1_0";
  uint8_t head[32];    // elements 0 to 159
  uint8_t middle[16];  // 160 to 239
  uint8_t tail[4];     // 240 to 255
  Half scale;
};
static_assert(sizeof(Block) == 54);

inline void unpack(const Block& block, int8_t* codes) { unpack_base_three(block, codes); }

inline void quantize(const float* values, Block& block) { quantize_base_three(values, block); }

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  return ternary_dot(weights, activations, k);
}

}  // namespace tb::tq1_0
