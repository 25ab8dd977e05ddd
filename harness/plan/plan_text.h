// A plan as `--dry-run` prints it.
#pragma once

#include <string>
#include "arms/kind.h"
#include "records/run.h"
#include "support/json.h"

namespace tb {

// The cells, with the time and memory that they will take.
std::string plan_text(const Run& run, const ProofCost& proofs = {});
Json plan_json(const Run& run, const ProofCost& proofs = {});

// One line of totals, and one for each cell that memory or the time limit rules out.
std::string plan_outline(const Run& run);

}  // namespace tb
