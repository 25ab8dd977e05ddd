// A run's verdicts as a person reads them in a terminal.
#pragma once

#include <string>

#include "results/verdicts.h"

namespace tb {

// Each claim's survival, the controls, and the price and coverage.
std::string summary_text(const Run& run, const Verdicts& verdicts);

// Every cell on a line of its own.
std::string cells_text(const Verdicts& verdicts);

// "SURVIVES to model", "NEGATIVE: survives to kernel", ...
std::string outcome_text(const ClaimVerdict& claim);

// "1.31x win", "0.99x same code", "not_run".
std::string verdict_text(const CellVerdict& cell);

// "[1.77, 1.85]", or nothing.
std::string interval_text(const CellVerdict& cell);

// "410 -> 742 tokens/s", or nothing: the baseline's speed, and the ratio's multiple of it. The
// candidate's own median would lose the pairing, and with it the agreement with the ratio.
std::string speeds_text(const CellVerdict& cell);

std::string quality_text(const QualityResult& quality);

}  // namespace tb
