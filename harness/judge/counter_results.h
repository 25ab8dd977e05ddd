// What follows from the counters, and why some are missing.
#pragma once

#include <span>

#include "judge/verdicts.h"

namespace tb {

// From the result's counters. Without counted cycles it takes the calibrated clock, unless that
// is 0.
Derived derive_figures(const ArmResult& result, std::span<const ArmSamples* const> samples,
                       const Workload& workload, double calibrated_ghz);

// By cause, over all the passes.
std::map<std::string, double> disturbed_shares(std::span<const ArmSamples* const> samples);

// Completes the verdicts with what takes the whole run: instructions from the traces where none
// were counted, the reasons for missing events, and likwid's figures.
void add_counter_results(Verdicts& verdicts, const Run& run);

}  // namespace tb
