// Q8_0_G128: four Q8_0 activation blocks that carry the same scale. Any Q8_0 kernel reads it.
#pragma once

#include <cstdint>

#include "formats/q8_0.h"

namespace tb::q8_0_g128 {

struct Block {
  static constexpr int kElements = 128;
  static constexpr const char* kName = "q8_0_g128";
  q8_0::Block parts[kElements / q8_0::Block::kElements];
};
static_assert(sizeof(Block) == 136);

inline void quantize(const float* values, Block& block) {
  const float scale = largest_magnitude(values, Block::kElements) / 127;
  const float inverse = inverse_or_zero(scale);
  for (q8_0::Block& part : block.parts) {
    part.scale = to_half(scale);
    for (int8_t& code : part.codes) code = static_cast<int8_t>(round_away(*values++ * inverse));
  }
}

inline void dequantize(const Block& block, float* values) {
  for (const q8_0::Block& part : block.parts) {
    q8_0::dequantize(part, values);
    values += q8_0::Block::kElements;
  }
}

}  // namespace tb::q8_0_g128
