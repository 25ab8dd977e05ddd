// Refuses a campaign that is too large to plan or to store. Both throw InputError.
#pragma once

#include <span>

#include "campaign/request.h"

namespace tb {

// By arithmetic on the lists as written, before a single cell is made.
void refuse_oversized_scenarios(std::span<const Scenario> scenarios, const Overrides& overrides);

// Exactly: a kernel file or a ggml build may turn out to hold many arms.
void refuse_oversized_request(const Request& request);

}  // namespace tb
