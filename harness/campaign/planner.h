// Fits a request to the budget and the machine.
#pragma once

#include <set>
#include <string>

#include "campaign/costs.h"
#include "campaign/request.h"
#include "results/run.h"

namespace tb {

// Only the arms in `timeable` get seats. Claims that want the same workload share a cell.
Plan make_plan(const Request& request, const std::set<std::string>& timeable, const Costs& costs,
               double available_bytes);

}  // namespace tb
