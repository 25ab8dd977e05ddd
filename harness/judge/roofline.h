// An arm's speed, set against the machine's roofs.
#pragma once

#include <span>

#include "judge/evidence.h"
#include "judge/verdicts.h"

namespace tb {

// Each roof's median over the passes.
Roofs typical_roofs(std::span<const RoofSamples> passes);

// The typical roofs, but for each that a proven kernel exceeds the least measurement that it does
// not. If there is none, the highest, marked as exceeded.
Roofs roofs_of_run(const Evidence& evidence);

bool any_exceeded(const Roofs& roofs);

// The arm's own sequence; else its tier's highest; else, for plain C++, the machine's highest.
// Lookups multiply nothing, so they bound only a kernel that names them. Null if there are none.
const ComputeRoof* compute_roof(const Roofs& roofs, const ArmInfo& arm);

// Its `gb_s` is 0 if it was not measured.
BandwidthRoof regime_roof(const Roofs& roofs, const Workload& workload);

inline double bandwidth_roof(const Roofs& roofs, const Workload& workload) {
  return regime_roof(roofs, workload).gb_s;
}

// Of a core, while the workload's threads are busy. 0 if it was not measured.
double calibrated_ghz(const Roofs& roofs, const Workload& workload);

// `samples` holds at least one pass.
ArmResult arm_result(std::span<const ArmSamples* const> samples, const Workload& workload,
                     const ArmInfo& arm, const Roofs& roofs);

// The arm's rate while it multiplies and attends, which is when its bytes stream.
double streaming_gb_s(const ArmResult& result);

bool is_above_a_roof(const ArmResult& result, const Workload& workload, const Roofs& roofs);

// The share of the arm's time in the entries of its profile that have each field given in `part`.
double profile_share(const ArmResult& result, const ProfileKey& part);

}  // namespace tb
