// Whether candidates reach their targets.
#pragma once

#include <vector>

#include "results/evidence.h"
#include "results/verdicts.h"

namespace tb {

// One for each target, candidate and workload. `verdicts` has its roofs, cells and controls.
std::vector<TargetVerdict> judge_targets(const Evidence& evidence, const Verdicts& verdicts);

}  // namespace tb
