// A run's targets as a table.
#pragma once

#include <string>

#include "judge/verdicts.h"

namespace tb {

// For a terminal, with its notes and totals. Empty if the run has no target.
std::string targets_text(const Run& run, const Verdicts& verdicts);

// The same in Markdown.
std::string targets_markdown(const Run& run, const Verdicts& verdicts);

}  // namespace tb
