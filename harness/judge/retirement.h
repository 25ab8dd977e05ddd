// Which rivals of a target need no more passes.
#pragma once

#include "judge/evidence.h"

namespace tb {

inline constexpr double kClearlySlower = 1.1;
inline constexpr size_t kPassesToRetire = 2;

// Whether the arm is nothing but a rival, and one that each of its targets can spare: it was
// clearly slower than another rival in each of the first passes, or is measurably so after more.
bool is_retired(const Evidence& evidence, int cell, int arm);

}  // namespace tb
