// Which rivals of a target need no more passes.
#pragma once

#include "results/evidence.h"

namespace tb {

inline constexpr double kClearlySlower = 1.1;
inline constexpr size_t kPassesToRetire = 2;

// Whether the seat is nothing but a rival, and one that each of its targets can spare: in every
// pass so far, and in enough of them, it was clearly slower than one and the same other rival.
bool is_retired(const Evidence& evidence, int cell, int seat);

}  // namespace tb
