// Whether the archive gives reason to think one contender slower than another. Pure functions.
#pragma once

#include <vector>

#include "judge/findings/pairings.h"

namespace tb {

// The pairing that shows the first arm of `meetings` to be the slower; null if none does.
const Pairing* setback_in(const Meetings& meetings);

// A contender that seems faster than some other.
struct Lead {
  size_t rival = 0;
  const Pairing* setback = nullptr;  // the other's against it; null if only a chain links them
};

// For each contender, those of `rivals` that lead it.
std::vector<std::vector<Lead>> leads_in(const Contest& contest, const std::vector<size_t>& rivals);

}  // namespace tb
