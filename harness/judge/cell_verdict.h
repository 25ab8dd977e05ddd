// The verdict of one comparison, before its level's control is taken into account.
#pragma once

#include "judge/evidence.h"
#include "judge/verdicts.h"

namespace tb {

CellVerdict judge_cell(const Evidence& evidence, const Roofs& roofs, const Claim& claim,
                       const Comparison& comparison);

}  // namespace tb
