// F32, F16 and BF16, as blocks of one element.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>

#include "formats/half.h"

namespace tb::f32 {

struct [[gnu::packed]] Block {
  static constexpr int kElements = 1;
  static constexpr const char* kName = "f32";
  float value;
};

inline void quantize(const float* value, Block& block) { block.value = *value; }
inline void dequantize(const Block& block, float* value) { *value = block.value; }

}  // namespace tb::f32

namespace tb::f16 {

struct Block {
  static constexpr int kElements = 1;
  static constexpr const char* kName = "f16";
  Half value;
};

inline void quantize(const float* value, Block& block) { block.value = to_half(*value); }
inline void dequantize(const Block& block, float* value) { *value = to_float(block.value); }

}  // namespace tb::f16

namespace tb::bf16 {

// The upper 16 bits of an f32.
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

}  // namespace tb::bf16
