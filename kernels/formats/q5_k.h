// Q5_K: Q4_K with a fifth bit for each code.
#pragma once

#include <cstdint>

#include "formats/k_quant.h"
#include "formats/q4_k.h"

namespace tb::q5_k {

struct Block {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q5_k";
  k_quant::AffineHeader header;
  uint8_t high[32];      // one bit of eight elements, 32 apart
  uint8_t nibbles[128];  // two elements, 32 apart
};
static_assert(sizeof(Block) == 176);

inline k_quant::Affine<32> unpack(const Block& block) {
  k_quant::Affine<32> result;
  unpack_header(block.header, result);
  q4_k::unpack_nibbles(block.nibbles, result.codes);
  for (int g = 0; g < 8; ++g) {
    for (int i = 0; i < 32; ++i) {
      int8_t& code = result.codes[32 * g + i];
      code = static_cast<int8_t>(code + 16 * ((block.high[i] >> g) & 1));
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

}  // namespace tb::q5_k
