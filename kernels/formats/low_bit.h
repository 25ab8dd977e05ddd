// The reference code of the formats whose block is integers and one scale.
#pragma once

#include <cstdint>

#include "formats/q8_0.h"

namespace tb {

// `unpack(block, codes)` is found in the block's own namespace.
template <class Block>
void dequantize_low_bit(const Block& block, float* values) {
  int8_t codes[Block::kElements];
  unpack(block, codes);
  const float scale = to_float(block.scale);
  for (int i = 0; i < Block::kElements; ++i) values[i] = static_cast<float>(codes[i]) * scale;
}

// For blocks of 32 elements.
template <class Block>
float short_block_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    int8_t codes[Block::kElements];
    unpack(weights[b], codes);
    const float scale = to_float(weights[b].scale) * to_float(activations[b].scale);
    sum += static_cast<float>(q8_0::integer_dot(codes, activations[b])) * scale;
  }
  return sum;
}

// For blocks that span several of the activations'.
template <class Block>
float low_bit_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    int8_t codes[Block::kElements];
    unpack(weights[b], codes);
    float block_sum = 0;
    for (int i = 0; i < Block::kElements; i += q8_0::Block::kElements, ++activations) {
      block_sum += to_float(activations->scale) *
                   static_cast<float>(q8_0::integer_dot(codes + i, *activations));
    }
    sum += to_float(weights[b].scale) * block_sum;
  }
  return sum;
}

}  // namespace tb
