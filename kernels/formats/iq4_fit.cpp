// The IQ4 quantizers. The formats leave the scales open; here each group tries a few, refits each
// by least squares and keeps the one of least squared error.
#include <algorithm>

#include "formats/iq4_nl.h"
#include "formats/iq4_xs.h"

namespace tb {
namespace {

constexpr int kGroup = 32;

// The levels ascend, so the nearest is found by counting the midpoints below the value.
float nearest_iq4_level(float value) {
  float level = kIq4Levels[0];
  for (size_t i = 1; i < kIq4Levels.size(); ++i) {
    const bool above = 2 * value > static_cast<float>(kIq4Levels[i - 1] + kIq4Levels[i]);
    level += above ? static_cast<float>(kIq4Levels[i] - kIq4Levels[i - 1]) : 0;
  }
  return level;
}

float fit_scale(const float* values) {
  const float top = peak(values, kGroup);
  if (!std::isnormal(top / 256)) return 0;
  float best = 0;
  double most_explained = 0;
  for (const float level_of_peak : {-133.F, -130.F, -127.F, -124.F, -121.F, 113.F, 119.F, 125.F}) {
    float levels[kGroup];
    for (int i = 0; i < kGroup; ++i) levels[i] = nearest_iq4_level(values[i] / top * level_of_peak);
    double products = 0;
    double squares = 0;
    for (int i = 0; i < kGroup; ++i) {
      products += levels[i] * values[i];
      squares += levels[i] * levels[i];
    }
    if (products * products / squares <= most_explained) continue;
    most_explained = products * products / squares;
    best = static_cast<float>(products / squares);
  }
  return best;
}

}  // namespace

void iq4_nl::quantize(const float* values, Block& block) {
  block.scale = to_half(fit_scale(values));
  pack_levels(kIq4Levels, to_float(block.scale), values, block.nibbles);
}

void iq4_xs::quantize(const float* values, Block& block) {
  float scales[Block::kElements / kGroup];
  for (int64_t g = 0; g < std::ssize(scales); ++g) scales[g] = fit_scale(values + g * kGroup);
  block = {.scale = to_half(peak(scales, std::ssize(scales)) / -32)};
  const float unit = to_float(block.scale);
  for (int g = 0; g < std::ssize(scales); ++g, values += kGroup) {
    const int multiple = round_even(std::clamp(scales[g] * inverse_or_zero(unit), -32.F, 31.F));
    block.scales_low[g / 2] |= ((multiple + 32) & 15) << g % 2 * 4;
    block.scales_high[g / 4] |= (multiple + 32) >> 4 << g % 4 * 2;
    pack_levels(kIq4Levels, unit * static_cast<float>(multiple), values, block.nibbles[g]);
  }
}

}  // namespace tb
