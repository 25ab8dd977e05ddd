// The archive's claims, searched. Pure functions.
#pragma once

#include <span>
#include <vector>

#include "findings/query.h"

namespace tb {

// One claim of one run, into which it points.
struct Finding {
  const StoredRun* stored = nullptr;
  const ClaimVerdict* claim = nullptr;
  // Its headline cells, shallowest first, and any others that have a verdict of the query.
  std::vector<const CellVerdict*> cells;
};

struct Findings {
  std::vector<Finding> found;  // by CPU, format, arms and phase, and then in the order of the runs
  size_t not_run = 0;          // claims that would match, which only a query for `not_run` lists
};

Findings search_findings(std::span<const StoredRun> runs, const Query& query);

}  // namespace tb
