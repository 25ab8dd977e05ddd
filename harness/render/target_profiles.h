// Where the time goes in the candidates that do not meet their targets.
#pragma once

#include <string>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

// A line for each such target of which the run has a profile.
std::vector<std::string> target_profiles(const Run& run, const Verdicts& verdicts);

}  // namespace tb
