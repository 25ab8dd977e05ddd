#include "model/rope.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace tb {
namespace {

// YaRN leaves the fast pairs alone, slows the slow ones by its factor, and blends those between.
double yarn_slowdown(const RopeConfig& rope, double pair) {
  const auto dimensions = static_cast<double>(rope.dimensions);
  const auto pair_that_turns = [&](double times) {
    const double wavelengths =
        static_cast<double>(rope.yarn_context) / (2 * std::numbers::pi * times);
    return dimensions * std::log(wavelengths) / (2 * std::log(rope.base));
  };
  const double low = std::max(0.0, std::floor(pair_that_turns(32)));
  const double high = std::min(dimensions - 1, std::ceil(pair_that_turns(1)));
  const double blend = std::clamp((pair - low) / std::max(0.001, high - low), 0.0, 1.0);
  return 1 - blend + blend / rope.yarn_factor;
}

}  // namespace

std::vector<float> rope_table(const RopeConfig& rope, const float* divisors, int64_t positions) {
  const bool yarn = rope.yarn_factor != 0;
  const double magnitude =
      rope.attention_factor * (1 + 0.1 * std::log(std::max(rope.yarn_factor, 1.0)));
  const int64_t pairs = rope.dimensions / 2;
  std::vector<float> table(positions * rope.dimensions);
  for (int64_t j = 0; j < pairs; ++j) {
    const auto pair = static_cast<double>(j);
    double frequency = std::pow(rope.base, -pair / static_cast<double>(pairs)) / rope.linear_factor;
    if (divisors != nullptr) frequency /= divisors[j];
    if (yarn) frequency *= yarn_slowdown(rope, pair);
    for (int64_t position = 0; position < positions; ++position) {
      const double angle = static_cast<double>(position) * frequency;
      float* turns = &table[position * rope.dimensions];
      turns[j] = static_cast<float>(magnitude * std::cos(angle));
      turns[pairs + j] = static_cast<float>(magnitude * std::sin(angle));
    }
  }
  return table;
}

}  // namespace tb
