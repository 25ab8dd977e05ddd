// A claim's outcome in words that need no manual.
#pragma once

#include <string>

#include "judge/verdicts.h"

namespace tb {

// "In decode it is 1.43x as fast alone, but no faster in a feed-forward block: a negative result."
// "It" is the candidate.
std::string claim_sentence(const Run& run, const Verdicts& verdicts, int claim);

}  // namespace tb
