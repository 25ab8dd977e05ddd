// A run's verdicts as a person reads them in a terminal.
#pragma once

#include <string>

#include "judge/figures.h"
#include "judge/verdicts.h"

namespace tb {

// Each claim's survival, the controls, and the price and coverage.
std::string summary_text(const Run& run, const Verdicts& verdicts);

// Every cell on a line of its own.
std::string cells_text(const Verdicts& verdicts);

// "SURVIVES to model", "NEGATIVE: survives to kernel", ...
std::string outcome_text(const ClaimVerdict& claim);

// The id where its format goes without saying.
std::string text_within(const std::string& format, ArmId id);

std::string quality_text(const QualityResult& quality);

// Its name; for an `ab`, its arms.
std::string run_title(const Run& run);

// "5 passes", or "5 to 20 passes" if undecided cells got more.
std::string passes_text(const Run& run);

}  // namespace tb
