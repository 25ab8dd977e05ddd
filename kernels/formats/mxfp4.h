// MXFP4: 32 nibbles that stand for E2M1 values, and a power of two.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "formats/levels.h"
#include "formats/low_bit.h"

namespace tb::mxfp4 {

struct E8M0 {
  uint8_t bits;
};

// 2^(bits - 128): half the value, since the levels are doubled. As in ggml, 255 is no NaN.
constexpr float to_float(E8M0 scale) {
  const int32_t exponent = scale.bits << 23;
  return std::bit_cast<float>(std::max(exponent - (1 << 23), (exponent >> 2) + (1 << 21)));
}

struct Block {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "mxfp4";
  E8M0 scale;
  uint8_t nibbles[16];
};
static_assert(sizeof(Block) == 17);

inline float largest_scale(const Block& block) { return to_float(block.scale); }

inline void unpack(const Block& block, int8_t* codes) {
  unpack_levels(kFp4Levels, block.nibbles, codes);
}

inline void quantize(const float* values, Block& block) {
  const float exponent = std::floor(std::log2(largest_magnitude(values, Block::kElements))) + 125;
  block.scale = {static_cast<uint8_t>(std::clamp(exponent, 0.0F, 254.0F))};
  pack_levels(kFp4Levels, to_float(block.scale), values, block.nibbles);
}

inline void dequantize(const Block& block, float* values) { dequantize_low_bit(block, values); }

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  return short_block_dot(weights, activations, k);
}

}  // namespace tb::mxfp4
