// The price and the coverage of a run's ratios, each fact once for the whole run.
#pragma once

#include <vector>

#include "judge/evidence.h"
#include "judge/verdicts.h"

namespace tb {

// `verdicts` has its cells and its single claims.
std::vector<CoverageNote> coverage_of(const Evidence& evidence, const Verdicts& verdicts);

}  // namespace tb
