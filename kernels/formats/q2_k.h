// Q2_K: 256 unsigned two-bit codes in sixteen groups, each with a 4-bit scale and a 4-bit offset.
#pragma once

#include <cstdint>

#include "formats/k_quant.h"

namespace tb::q2_k {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q2_k";
  uint8_t groups[16];  // the scale in the low nibble, the offset in the high one
  uint8_t codes[64];   // four elements, 32 apart
  Half scale;
  Half offset_scale;
};
static_assert(sizeof(Block) == 84);

inline k_quant::Affine<16> unpack(const Block& block) {
  k_quant::Affine<16> result;
  result.scale = block.scale;
  result.offset_scale = block.offset_scale;
  for (int g = 0; g < 16; ++g) {
    result.scales[g] = block.groups[g] & 15;
    result.offsets[g] = block.groups[g] >> 4;
  }
  for (int chunk = 0; chunk < 8; ++chunk) {
    for (int i = 0; i < 32; ++i) {
      result.codes[32 * chunk + i] =
          static_cast<int8_t>(block.codes[chunk / 4 * 32 + i] >> chunk % 4 * 2 & 3);
    }
  }
  return result;
}

void quantize(const float* values, Block& block);

inline void dequantize(const Block& block, float* values) {
  k_quant::dequantize(unpack(block), values);
}

inline float reference_dot(const Block* weights, const q8_k::Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    const auto block = unpack(weights[b]);
    const q8_k::Block& a = activations[b];
    int32_t products = 0;
    for (int64_t g = 0; g < 16; ++g)
      products += block.scales[g] * q8_k::integer_dot<16>(block.codes + 16 * g, a.codes + 16 * g);
    sum += a.scale * to_float(block.scale) * static_cast<float>(products) -
           a.scale * to_float(block.offset_scale) *
               static_cast<float>(k_quant::offset_sum(block, a.sums));
  }
  return sum;
}

}  // namespace tb::q2_k
