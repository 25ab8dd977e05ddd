// Whether candidates reach their targets.
#pragma once

#include <vector>

#include "judge/evidence.h"
#include "judge/verdicts.h"

namespace tb {

std::vector<int> claims_without_target(const Plan& plan);

// One for each target, candidate and workload. `verdicts` has its roofs, cells and controls.
std::vector<TargetVerdict> judge_targets(const Evidence& evidence, const Verdicts& verdicts);

// Those that were timed, and are missed or open. The missed ones come first.
std::vector<const TargetVerdict*> targets_not_met(const Verdicts& verdicts);

// The cell's tokens, but no more than the candidate's widest path needs.
int64_t tokens_to_explain(const Run& run, const CellVerdict& cell);

}  // namespace tb
