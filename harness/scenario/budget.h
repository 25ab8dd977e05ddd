// How much measuring a campaign gets.
#pragma once

#include <array>
#include <cstdint>

#include "support/enum_names.h"

namespace tb {

enum class Budget : uint8_t { kQuick, kStandard, kThorough };
constexpr auto enum_names(Budget /*unused*/) { return names("quick", "standard", "thorough"); }

struct Allowance {
  int passes;
  std::array<double, 3> seconds_per_arm;  // by level, for a headline cell in one pass
  int64_t prompt_tokens;
  int64_t generated_tokens;
  int64_t quality_tokens;
  bool whole_models;  // where they fit; otherwise always slices
  double time_limit;  // in seconds, for two arms in one cell over all passes
};

// Five passes are the fewest with which a true tie is usually decided.
constexpr Allowance allowance_of(Budget budget) {
  if (budget == Budget::kQuick) return {5, {0.1, 1.0, 1.5}, 64, 16, 32, false, 180};
  if (budget == Budget::kStandard) return {10, {0.1, 1.0, 1.5}, 256, 32, 128, true, 600};
  return {20, {0.3, 3.0, 30.0}, 512, 128, 512, true, 7200};
}

}  // namespace tb
