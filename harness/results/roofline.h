// An arm's speed, set against the machine's roofs.
#pragma once

#include <span>
#include <string_view>

#include "results/verdicts.h"

namespace tb {

// Each roof's median over the passes.
Roofs typical_roofs(std::span<const RoofSamples> passes);

// 0 if it was not measured.
double bandwidth_roof(const Roofs& roofs, const Workload& workload);

// Of a core, while the workload's threads are busy. 0 if it was not measured.
double calibrated_ghz(const Roofs& roofs, const Workload& workload);

// `samples` holds at least one pass.
ArmResult arm_result(std::span<const ArmSamples* const> samples, const Workload& workload,
                     const ArmInfo& arm, const Roofs& roofs);

// The share of the arm's time in the entries of its profile whose keys contain `part`.
double profile_share(const ArmResult& result, std::string_view part);

}  // namespace tb
