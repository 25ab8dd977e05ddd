// Whether candidates reach their targets.
#pragma once

#include <vector>

#include "judge/evidence.h"
#include "judge/verdicts.h"

namespace tb {

std::vector<int> claims_without_target(const Plan& plan);

// One for each target, candidate and workload. `verdicts` has its roofs, cells and controls.
std::vector<TargetVerdict> judge_targets(const Evidence& evidence, const Verdicts& verdicts);

}  // namespace tb
