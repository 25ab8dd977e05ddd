// The angles of rotary position embedding.
#pragma once

#include <cstdint>
#include <vector>

#include "model/config.h"

namespace tb {

// For each position in turn, the pairs' cosines and then their sines. `divisors` may be null.
std::vector<float> rope_table(const RopeConfig& rope, const float* divisors, int64_t positions);

}  // namespace tb
