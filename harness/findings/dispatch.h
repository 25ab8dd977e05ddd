// What this build's dispatcher would pick on the machine of a stored run.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "findings/stored_runs.h"

namespace tb {

struct Dispatched {
  std::string id;
  std::string tier;
  Exactness exactness = Exactness::kReordered;
  std::string source_hash;
};

// The variants that dispatch may pick, in its order of preference: the first is `best`. Empty for
// a machine of another architecture, and for a format without kernels.
std::vector<Dispatched> dispatch_order(const MachineName& machine, const std::string& format);

using Dispatcher = std::function<std::vector<Dispatched>(const MachineName&, const std::string&)>;

}  // namespace tb
