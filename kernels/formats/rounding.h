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

inline float inverse_or_zero(float scale) { return scale == 0 ? 0 : 1 / scale; }

inline int round_away(float value) { return static_cast<int>(std::round(value)); }

}  // namespace tb
