// What `self-check` measures: an ordinary scenario, whose every claim has a known answer.
#pragma once

#include <string>
#include <vector>

#include "scenario/scenario.h"

namespace tb {

struct SelfCheckPlan {
  Scenario scenario;
  std::string not_recompiled;  // why it has no separately compiled arms, if it has none
};

// Takes the first `percent` of the workloads of each level and phase, rounded up. Empty `levels`
// are all.
SelfCheckPlan plan_self_check(const std::string& name, const std::vector<Level>& levels,
                              int percent);

}  // namespace tb
