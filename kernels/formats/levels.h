// Nibbles that stand for the entries of a table.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "formats/nibbles.h"

namespace tb {

using Levels = std::array<int8_t, 16>;

inline constexpr Levels kIq4Levels = {-127, -104, -83, -65, -49, -35, -22, -10,
                                      1,    13,   25,  38,  53,  69,  89,  113};
// Twice the values of E2M1.
inline constexpr Levels kFp4Levels = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

template <int kBytes = 16>
void unpack_levels(const Levels& levels, const uint8_t* nibbles, int8_t* codes) {
  for (int i = 0; i < kBytes; ++i) {
    codes[i] = levels[nibbles[i] & 15];
    codes[i + kBytes] = levels[nibbles[i] >> 4];
  }
}

// The first of those that come nearest to `value` when multiplied by `scale`.
inline int nearest_level(const Levels& levels, float scale, float value) {
  int nearest = 0;
  float least = INFINITY;
  for (int i = 0; i < 16; ++i) {
    const float miss = std::fabs(static_cast<float>(levels[i]) * scale - value);
    nearest = miss < least ? i : nearest;
    least = miss < least ? miss : least;
  }
  return nearest;
}

template <int kBytes = 16>
void pack_levels(const Levels& levels, float scale, const float* values, uint8_t* nibbles) {
  pack_nibbles<kBytes>(nibbles, [&](int i) { return nearest_level(levels, scale, values[i]); });
}

}  // namespace tb
