// Q6_K: 256 six-bit codes, each 32 above its value, and sixteen signed 8-bit scales.
#pragma once

#include <cstdint>
#include <cstring>

#include "formats/half.h"
#include "formats/k_quant.h"

namespace tb::q6_k {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q6_k";
  uint8_t low[128];  // four bits of two elements, 64 apart
  uint8_t high[64];  // two bits of four elements, 32 apart
  int8_t scales[16];
  Half scale;
};
static_assert(sizeof(Block) == 210);

inline k_quant::Symmetric<16> unpack(const Block& block) {
  k_quant::Symmetric<16> result;
  result.scale = block.scale;
  std::memcpy(result.scales, block.scales, sizeof block.scales);
  for (int chunk = 0; chunk < 8; ++chunk) {
    const uint8_t* low = block.low + 64 * (chunk / 4) + 32 * (chunk % 2);
    const uint8_t* high = block.high + 32 * (chunk / 4);
    const int low_shift = 4 * (chunk / 2 % 2);
    const int high_shift = 2 * (chunk % 4);
    for (int i = 0; i < 32; ++i) {
      result.codes[32 * chunk + i] = static_cast<int8_t>(((low[i] >> low_shift) & 15) +
                                                         16 * ((high[i] >> high_shift) & 3) - 32);
    }
  }
  return result;
}

void quantize(const float* values, Block& block);

inline void dequantize(const Block& block, float* values) {
  k_quant::dequantize(unpack(block), values);
}

inline float reference_dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  return k_quant::dot(weights, activations, k);
}

}  // namespace tb::q6_k
