// Q4_K: 256 unsigned nibbles in eight groups, each with a 6-bit scale and a 6-bit offset.
#pragma once

#include <cstdint>

#include "formats/k_quant.h"
#include "formats/q8_ks.h"

namespace tb::q4_k {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q4_k";
  k_quant::AffineHeader header;
  uint8_t nibbles[128];  // two elements, 32 apart
};
static_assert(sizeof(Block) == 144);

inline void unpack_nibbles(const uint8_t* nibbles, int8_t* codes) {
  for (int pair = 0; pair < 4; ++pair, nibbles += 32, codes += 64) {
    for (int i = 0; i < 32; ++i) {
      codes[i] = static_cast<int8_t>(nibbles[i] & 15);
      codes[i + 32] = static_cast<int8_t>(nibbles[i] >> 4);
    }
  }
}

inline k_quant::Affine<32> unpack(const Block& block) {
  k_quant::Affine<32> result;
  unpack_header(block.header, result);
  unpack_nibbles(block.nibbles, result.codes);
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
    const k_quant::Affine<32> block = unpack(weights[b]);
    const float scale = to_float(block.scale);
    const float offset_scale = to_float(block.offset_scale);
    const int8_t* codes = block.codes;
    for (int g = 0; g < 8; ++g, codes += 32, row.codes += 32, row.sums += 2, ++row.scales) {
      const auto products = static_cast<float>(q8_k::integer_dot<32>(codes, row.codes));
      const auto total = static_cast<float>(row.sums[0].value + row.sums[1].value);
      sum += row.scales->value * (scale * static_cast<float>(block.scales[g]) * products -
                                  offset_scale * static_cast<float>(block.offsets[g]) * total);
    }
  }
  return sum;
}

}  // namespace tb::q4_k
