// Formats that occur in published models and have no kernels here: they can be decoded, no more.
#pragma once

#include <cmath>
#include <cstdint>

#include "formats/half.h"

namespace tb::decode_only {

// Element i of 32, where a byte's nibbles are 16 elements apart.
inline int nibble(const uint8_t* nibbles, int i) {
  return i < 16 ? nibbles[i] & 15 : nibbles[i - 16] >> 4;
}

inline int five_bits(const uint8_t* nibbles, const uint8_t* high, int i) {
  return nibble(nibbles, i) + 16 * ((high[i / 8] >> (i % 8)) & 1);
}

struct Q41 {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q4_1";
  Half scale;
  Half minimum;
  uint8_t nibbles[16];
};

inline void dequantize(const Q41& block, float* values) {
  const float scale = to_float(block.scale);
  const float minimum = to_float(block.minimum);
  for (int i = 0; i < 32; ++i)
    values[i] = static_cast<float>(nibble(block.nibbles, i)) * scale + minimum;
}

struct Q50 {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q5_0";
  Half scale;
  uint8_t high[4];
  uint8_t nibbles[16];
};

inline void dequantize(const Q50& block, float* values) {
  const float scale = to_float(block.scale);
  for (int i = 0; i < 32; ++i)
    values[i] = static_cast<float>(five_bits(block.nibbles, block.high, i) - 16) * scale;
}

struct Q51 {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "q5_1";
  Half scale;
  Half minimum;
  uint8_t high[4];
  uint8_t nibbles[16];
};

inline void dequantize(const Q51& block, float* values) {
  const float scale = to_float(block.scale);
  const float minimum = to_float(block.minimum);
  for (int i = 0; i < 32; ++i)
    values[i] = static_cast<float>(five_bits(block.nibbles, block.high, i)) * scale + minimum;
}

struct Q2K {
  static constexpr int kElements = 256;
  static constexpr const char* kName = "q2_k";
  uint8_t groups[16];  // of 16 elements: the scale in the low nibble, the offset in the high one
  uint8_t codes[64];   // four elements, 32 apart
  Half scale;
  Half offset_scale;
};

inline void dequantize(const Q2K& block, float* values) {
  for (int g = 0; g < 16; ++g) {
    const float step = to_float(block.scale) * static_cast<float>(block.groups[g] & 15);
    const float offset = to_float(block.offset_scale) * static_cast<float>(block.groups[g] >> 4);
    const uint8_t* codes = &block.codes[32 * (g / 8) + 16 * (g % 2)];
    const int shift = 2 * (g / 2 % 4);
    for (int i = 0; i < 16; ++i)
      *values++ = step * static_cast<float>((codes[i] >> shift) & 3) - offset;
  }
}

struct Iq4Nl {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "iq4_nl";
  Half scale;
  uint8_t nibbles[16];
};

inline void dequantize(const Iq4Nl& block, float* values) {
  static constexpr float kLevels[] = {-127, -104, -83, -65, -49, -35, -22, -10,
                                      1,    13,   25,  38,  53,  69,  89,  113};
  const float scale = to_float(block.scale);
  for (int i = 0; i < 32; ++i) values[i] = kLevels[nibble(block.nibbles, i)] * scale;
}

struct Mxfp4 {
  static constexpr int kElements = 32;
  static constexpr const char* kName = "mxfp4";
  uint8_t exponent;
  uint8_t nibbles[16];
};

// The levels are twice the E2M1 values and the scale is half the E8M0 value.
inline void dequantize(const Mxfp4& block, float* values) {
  static constexpr float kLevels[] = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};
  const float scale = std::ldexp(1.F, block.exponent - 128);
  for (int i = 0; i < 32; ++i) values[i] = kLevels[nibble(block.nibbles, i)] * scale;
}

}  // namespace tb::decode_only
