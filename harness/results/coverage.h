// The price and the coverage of a run's ratios, each fact once for the whole run.
#pragma once

#include <span>
#include <vector>

#include "results/evidence.h"
#include "results/verdicts.h"

namespace tb {

// `cells` are those of the run's claims, in the plan's order.
std::vector<CoverageNote> coverage_of(const Evidence& evidence, std::span<const CellVerdict> cells);

}  // namespace tb
