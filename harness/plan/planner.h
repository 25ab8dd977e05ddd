// Fits a request to the budget and the machine.
#pragma once

#include "plan/costs.h"
#include "scenario/request.h"

namespace tb {

// Only the arms whose speed `costs` knows are timed. Claims that want the same workload share a
// cell.
Plan make_plan(const Request& request, const Costs& costs, double available_bytes);

}  // namespace tb
