// The steps that the reference quantizers share.
#pragma once

#include <algorithm>
#include <cmath>

namespace tb {

inline float largest_magnitude(const float* values, int count) {
  float largest = 0;
  for (int i = 0; i < count; ++i) largest = std::max(largest, std::fabs(values[i]));
  return largest;
}

// The first value of the largest magnitude, with its sign; +0 if all are zero.
inline float peak(const float* values, int count) {
  float found = 0;
  for (int i = 0; i < count; ++i) {
    if (std::fabs(values[i]) > std::fabs(found)) found = values[i];
  }
  return found;
}

inline float inverse_or_zero(float scale) { return scale == 0 ? 0 : 1 / scale; }

inline int round_away(float value) { return static_cast<int>(std::round(value)); }

inline int round_even(float value) { return static_cast<int>(std::lrint(value)); }

}  // namespace tb
