// BF16, the upper 16 bits of an f32, as blocks of one element. Both a weight and an activation
// format.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "formats/f32.h"
#include "formats/float_dot.h"

namespace tb::bf16 {

struct [[gnu::packed]] Block {
  static constexpr int kElements = 1;
  static constexpr const char* kName = "bf16";
  uint16_t bits;
};

// Rounds to nearest, ties to even. A NaN gets its quiet bit, so that it stays one.
inline void quantize(const float* value, Block& block) {
  const auto bits = std::bit_cast<uint32_t>(*value);
  const uint32_t rounded =
      std::isnan(*value) ? bits | 0x400000U : bits + 0x7fffU + ((bits >> 16) & 1U);
  block.bits = static_cast<uint16_t>(rounded >> 16);
}

inline void dequantize(const Block& block, float* value) {
  *value = std::bit_cast<float>(static_cast<uint32_t>(block.bits) << 16);
}

inline float reference_dot(const Block* weights, const Block* activations, int64_t k) {
  return float_dot(weights, activations, k);
}

inline float reference_dot(const Block* weights, const f32::Block* activations, int64_t k) {
  return float_dot(weights, activations, k);
}

}  // namespace tb::bf16
