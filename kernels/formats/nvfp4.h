// NVFP4: four groups of 16 nibbles that stand for E2M1 values, each with an 8-bit float as scale.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "formats/levels.h"
#include "formats/q8_0.h"

namespace tb::nvfp4 {

inline constexpr int kGroup = 16;

// Unsigned, with four bits of exponent and three of fraction.
struct E4M3 {
  uint8_t bits;
};

// Half the value, since the levels are doubled. As in ggml, the NaN is 0 and bit 7 is ignored.
constexpr float to_float(E4M3 scale) {
  const auto normal = std::bit_cast<float>(((scale.bits & 0x7f) << 20) + (119 << 23));
  return scale.bits == 0x7f ? 0 : std::min(normal, 2 * normal - 0x1p-7F);
}

// Halves round up. As in ggml, no subnormal rounds up to a normal, and from 248 on all is 448.
inline E4M3 to_e4m3(float value) {
  if (value < 0x1p-6F) return {static_cast<uint8_t>(std::min(7, round_away(value * 512)))};
  if (value >= 248) return {0x7e};
  return {static_cast<uint8_t>((std::bit_cast<int32_t>(value) + (1 << 19) - (120 << 23)) >> 20)};
}

struct Block {
  static constexpr int kElements = 64;
  static constexpr const char* kName = "nvfp4";
  E4M3 scales[kElements / kGroup];
  uint8_t nibbles[kElements / kGroup][kGroup / 2];
};
static_assert(sizeof(Block) == 36);

// No quantizer writes a scale from 0x7f up, and ggml's kernels need not agree on those.
inline void make_canonical(Block& block) {
  for (E4M3& scale : block.scales) scale.bits = (scale.bits & 0x7f) % 0x7f;
}

inline float largest_scale(const Block& block) {
  float largest = 0;
  for (const E4M3 scale : block.scales) largest = std::max(largest, to_float(scale));
  return largest;
}

inline void unpack(const Block& block, int8_t* codes) {
  for (int64_t g = 0; g < Block::kElements / kGroup; ++g)
    unpack_levels<kGroup / 2>(kFp4Levels, block.nibbles[g], codes + g * kGroup);
}

inline void quantize(const float* values, Block& block) {
  for (int g = 0; g < Block::kElements / kGroup; ++g, values += kGroup) {
    block.scales[g] = to_e4m3(largest_magnitude(values, kGroup) / 6);
    pack_levels<kGroup / 2>(kFp4Levels, to_float(block.scales[g]), values, block.nibbles[g]);
  }
}

inline void dequantize(const Block& block, float* values) {
  int8_t codes[Block::kElements];
  unpack(block, codes);
  for (int first = 0; first < Block::kElements; first += kGroup) {
    const float scale = to_float(block.scales[first / kGroup]);
    for (int i = first; i < first + kGroup; ++i) values[i] = static_cast<float>(codes[i]) * scale;
  }
}

inline float reference_dot(const Block* weights, const q8_0::Block* activations, int64_t k) {
  float sum = 0;
  for (int64_t b = 0; b < k / Block::kElements; ++b) {
    int8_t codes[Block::kElements];
    unpack(weights[b], codes);
    for (int g = 0; g < Block::kElements / kGroup; ++g) {
      const q8_0::Block& a = activations[2 * b + g / 2];
      int32_t products = 0;
      for (int i = 0; i < kGroup; ++i)
        products += codes[g * kGroup + i] * a.codes[g % 2 * kGroup + i];
      sum += tb::to_float(a.scale) * to_float(weights[b].scales[g]) * static_cast<float>(products);
    }
  }
  return sum;
}

}  // namespace tb::nvfp4
