// From a request to a planned run.
#pragma once

#include "records/run.h"
#include "scenario/request.h"

namespace tb {

// Proves the arms, and then plans the cells of those that pass. It waits for the CPUs, and holds
// them from then on. A dry run only plans.
Run plan_run(const Request& request, uint32_t seed, bool dry_run);

// Of the proofs that `plan_run` begins with, on all cores.
ProofCost proof_cost(const Request& request);

}  // namespace tb
