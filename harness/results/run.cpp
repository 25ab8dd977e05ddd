#include "results/run.h"

#include <algorithm>

namespace tb {

const ScenarioInfo& Run::scenario(const std::string& wanted) const {
  const auto found = std::ranges::find(scenarios, wanted, &ScenarioInfo::name);
  if (found == scenarios.end()) throw InputError("the run has no scenario '" + wanted + "'");
  return *found;
}

}  // namespace tb
