// IQ4_XS: eight groups of IQ4_NL's 32 nibbles, each with a 6-bit scale that is 32 above its value.
#pragma once

#include <cstdint>

#include "formats/k_quant.h"
#include "formats/levels.h"

namespace tb::iq4_xs {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "iq4_xs";
  Half scale;
  uint8_t scales_high[2];  // two bits of four neighbouring groups
  uint8_t scales_low[4];   // four bits of two
  uint8_t nibbles[8][16];
};
static_assert(sizeof(Block) == 136);

inline int group_scale(const Block& block, int g) {
  return (block.scales_low[g / 2] >> g % 2 * 4 & 15) +
         16 * (block.scales_high[g / 4] >> g % 4 * 2 & 3) - 32;
}

inline k_quant::Symmetric<32> unpack(const Block& block) {
  k_quant::Symmetric<32> result;
  result.scale = block.scale;
  for (int g = 0; g < 8; ++g) {
    result.scales[g] = static_cast<int8_t>(group_scale(block, g));
    unpack_levels(kIq4Levels, block.nibbles[g], result.codes + int64_t{32} * g);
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
    const float scale = to_float(block.scale) * activations[b].scale;
    for (int64_t g = 0; g < 8; ++g) {
      const int32_t products =
          q8_k::integer_dot<32>(block.codes + 32 * g, activations[b].codes + 32 * g);
      sum += scale * static_cast<float>(block.scales[g]) * static_cast<float>(products);
    }
  }
  return sum;
}

}  // namespace tb::iq4_xs
