// Candidates that nobody should ship.
#pragma once

#include <string>

#include "judge/evidence.h"

namespace tb {

// An arm of the same scenario that beats the claim's candidate at the deepest headline cell where
// both were timed, is at least as exact, and needs no CPU feature that the candidate does not.
// Of several, the fastest. Empty if there is none. A wrong arm dominates nothing.
std::string dominating_arm(const Evidence& evidence, const Claim& claim);

}  // namespace tb
