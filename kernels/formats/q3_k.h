// Q3_K: 256 three-bit codes, each 4 above its value, and sixteen 6-bit scales, each 32 above.
#pragma once

#include <cstdint>

#include "formats/half.h"
#include "formats/k_quant.h"
#include "formats/q8_ks.h"

namespace tb::q3_k {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q3_k";
  uint8_t high[32];        // one bit of eight elements, 32 apart
  uint8_t low[64];         // two bits of four elements, 32 apart
  uint8_t scales_low[8];   // four bits of two groups, 8 apart
  uint8_t scales_high[4];  // two bits of four groups, 4 apart
  Half scale;
};
static_assert(sizeof(Block) == 110);

inline k_quant::Symmetric<16> unpack(const Block& block) {
  k_quant::Symmetric<16> result;
  result.scale = block.scale;
  for (int quarter = 0; quarter < 4; ++quarter) {
    for (int i = 0; i < 4; ++i) {
      const int low = (block.scales_low[4 * (quarter % 2) + i] >> (4 * (quarter / 2))) & 15;
      const int high = (block.scales_high[i] >> (2 * quarter)) & 3;
      result.scales[4 * quarter + i] = static_cast<int8_t>(low + 16 * high - 32);
    }
  }
  for (int chunk = 0; chunk < 8; ++chunk) {
    const uint8_t* low = block.low + 32 * (chunk / 4);
    const int shift = 2 * (chunk % 4);
    for (int i = 0; i < 32; ++i) {
      result.codes[32 * chunk + i] =
          static_cast<int8_t>(((low[i] >> shift) & 3) + 4 * ((block.high[i] >> chunk) & 1) - 4);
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

inline float reference_dot(const Block* weights, const q8_ks::Block* activations, int64_t k) {
  q8_ks::Row row(activations, k);
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    const k_quant::Symmetric<16> block = unpack(weights[b]);
    const float scale = to_float(block.scale);
    const int8_t* codes = block.codes;
    for (int g = 0; g < 16; g += 2, codes += 32, row.codes += 32, ++row.scales) {
      const int32_t products =
          block.scales[g] * q8_k::integer_dot<16>(codes, row.codes) +
          block.scales[g + 1] * q8_k::integer_dot<16>(codes + 16, row.codes + 16);
      sum += scale * row.scales->value * static_cast<float>(products);
    }
  }
  return sum;
}

}  // namespace tb::q3_k
