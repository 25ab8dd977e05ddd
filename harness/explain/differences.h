// What sets two arms apart, in sentences.
#pragma once

#include <string>
#include <vector>

#include "explain/tally.h"

namespace tb {

// What costs the slower arm the most comes first, and what costs the faster one last. If nothing
// differs, one sentence says so.
std::vector<std::string> differences_between(const Tally& baseline, const Tally& candidate);

}  // namespace tb
