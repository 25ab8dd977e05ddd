#include "results/run.h"

#include <algorithm>

namespace tb {

double Plan::peak_bytes() const {
  double peak = 0;
  for (const Cell& cell : cells) peak = std::max(peak, cell.estimated_bytes);
  return peak;
}

const ScenarioInfo& Run::scenario(const std::string& wanted) const {
  const auto found = std::ranges::find(scenarios, wanted, &ScenarioInfo::name);
  if (found == scenarios.end()) throw InputError("the run has no scenario '" + wanted + "'");
  return *found;
}

}  // namespace tb
