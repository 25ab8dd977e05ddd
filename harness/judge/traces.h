// What the stored traces say about a claim's arms.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

// A whole build needs none.
bool lacks_trace(const Run& run, const std::string& arm);

// The cell has its verdict.
bool executes_same_code(const Run& run, const CellVerdict& cell);

// Where an arm has its own engine: sentences on what code was compared and what `model` times, an
// engine that stays below the CPU's tiers, one that requantizes, the paths that were taken, and
// unequal pages.
std::vector<std::string> engine_notes(const Run& run, const Claim& claim,
                                      std::span<const CellVerdict> cells);

// The note on an engine that stays below the CPU's tiers; empty for any other arm.
std::string shortfall_of(const Run& run, const std::string& arm);

}  // namespace tb
