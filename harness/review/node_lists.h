// A build's ops other than products of weights, as workloads. Each list is made in a child process.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ggml/engine_process.h"
#include "review/side.h"

namespace tb {

struct NodeList {
  std::vector<Workload> ops;
  std::set<std::string> unrunnable;  // the names of those that cannot be run alone
};

// Those of a typical model. In each phase the most usual shape of an op comes first.
NodeList usual_nodes(const GgmlBuild& build);

// Those of the build's engine at a depth, for `tokens` and for one. Throws std::runtime_error.
NodeList model_nodes(const Side& side, EngineSetting setting, int64_t tokens, int64_t depth);

// Keeps a build that aborts from printing. For a child process.
void silence_aborts();

}  // namespace tb
