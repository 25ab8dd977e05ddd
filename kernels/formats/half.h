// IEEE binary16, in plain integer code so that the reference needs no CPU feature.
#pragma once

#include <bit>
#include <cstdint>

namespace tb {

// Blocks may start at any address, so their fields carry no alignment.
struct [[gnu::packed]] Half {
  uint16_t bits;
};

inline float to_float(Half half) {
  const uint32_t sign = static_cast<uint32_t>(half.bits & 0x8000U) << 16;
  const uint32_t magnitude = half.bits & 0x7fffU;
  uint32_t bits = (magnitude << 13) + (112U << 23);
  if (magnitude < 0x400U) bits = std::bit_cast<uint32_t>(static_cast<float>(magnitude) * 0x1p-24F);
  if (magnitude >= 0x7c00U) bits |= 0x7f800000U;
  return std::bit_cast<float>(sign | bits);
}

// Rounds to nearest, ties to even, and produces subnormals.
inline Half to_half(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t sign = (bits >> 16) & 0x8000U;
  const uint32_t magnitude = bits & 0x7fffffffU;
  uint32_t result = 0;
  if (magnitude > 0x7f800000U) {
    result = 0x7e00U;
  } else if (magnitude >= 0x477ff000U) {
    result = 0x7c00U;
  } else if (magnitude < 0x38800000U) {
    // The last place of 0.5 is 2^-24, so the float addition does the subnormal rounding.
    result = std::bit_cast<uint32_t>(std::bit_cast<float>(magnitude) + 0.5F) - 0x3f000000U;
  } else {
    result = (magnitude - (112U << 23) + 0xfffU + ((magnitude >> 13) & 1U)) >> 13;
  }
  return {static_cast<uint16_t>(sign | result)};
}

}  // namespace tb
