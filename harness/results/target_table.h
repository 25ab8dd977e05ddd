// A run's targets as a table.
#pragma once

#include <string>
#include <vector>

#include "results/verdicts.h"

namespace tb {

// For a terminal, with its notes and totals. Empty if the run has no target.
std::string targets_text(const Run& run, const Verdicts& verdicts);

// The same in Markdown.
std::string targets_markdown(const Run& run, const Verdicts& verdicts);

// Whether the claim is one rival's part of a target, which the table stands for.
inline bool serves_target(const Run& run, size_t claim) {
  return run.plan.claims[claim].target.has_value();
}

}  // namespace tb
