// Where the time of one or two arms goes in a `kernel` call.
#pragma once

#include <span>

#include "arms/kind.h"
#include "records/explanation.h"
#include "records/roofs.h"

namespace tb {

// From L2, with whole granules of rows for every arm.
Workload workload_to_explain(std::span<const ArmChoice> arms, int64_t k, int64_t tokens);

// Times, checks, samples and steps through each arm, in a child process. `roofs` may be empty.
// Throws std::runtime_error, with the arm's name if one is wrong or crashes.
ExplainedCall explain_call(std::span<const ArmChoice> arms, const Workload& workload,
                           const Roofs& roofs);

}  // namespace tb
