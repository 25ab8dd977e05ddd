// Changed code that the probes did not execute, and why not.
#pragma once

#include <map>
#include <set>
#include <string>

#include "review/differences.h"

namespace tb {

struct Unreached {
  std::map<std::string, std::set<std::string>> by_reason;
  // Some of it has no known reason, so that a whole model may yet execute it.
  bool unexplained = false;
};

// Those of the pair's changed functions that differ in none of these probes.
std::set<std::string> unseen_functions(const BuildPair& pair, const ProbeComparison& counted);

// `elsewhere` has the probes that do not count, because the user's model does not make them.
Unreached explain_unreached(const BuildPair& pair, const ProbeComparison& counted,
                            const ProbeComparison& elsewhere,
                            const std::set<std::string>& model_formats);

}  // namespace tb
