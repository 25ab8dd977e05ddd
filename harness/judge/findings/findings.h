// The archive's claims, searched. Pure functions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "judge/findings/query.h"

namespace tb {

// One claim of one run, into which it points.
struct Finding {
  const StoredRun* stored = nullptr;
  const ClaimVerdict* claim = nullptr;
  // Its headline cells, shallowest first, and any others that have a verdict of the query.
  std::vector<const CellVerdict*> cells;
  // The claim is undecided only because its baseline, a rival of a target, left the run early.
  bool retired = false;

  // The first link of its chain that is not a win; null if there is none.
  [[nodiscard]] const CellVerdict* stop() const;
  // The claim's, or "retired" in place of "open".
  [[nodiscard]] std::string outcome() const;
  [[nodiscard]] std::string why() const;
};

struct Findings {
  std::vector<Finding> found;  // by CPU, format, arms and phase, and then in the order of the runs
  size_t not_run = 0;          // claims that would match, which only a query for `not_run` lists
};

Findings search_findings(std::span<const StoredRun> runs, const Query& query);

}  // namespace tb
