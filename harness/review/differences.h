// Where the two builds' executions of the same probes differ.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "review/executions.h"

namespace tb {

struct Difference {
  Probe probe;
  // Those whose executed instructions differ. Each has a hash of how its vector instructions do, or
  // 0.
  std::map<std::string, uint64_t> functions;
  bool same_results = true;
  bool same_arithmetic = true;  // the same kinds of multiplication, in any functions
  bool crashes = false;         // in one of the builds
  bool repeatable = true;       // a second call gives the same result
};

struct ProbeComparison {
  std::vector<Difference> differences;
  std::set<std::string> executed;  // the functions that any of the probes did
  std::set<std::string> set_up;    // likewise, before their calls
  int64_t compared = 0;
  std::set<std::string> failed;  // "op format", of the probes that fail in both builds
};

class BuildPair {
 public:
  BuildPair(const Side& baseline, const Side& patched);

  [[nodiscard]] const Side& baseline() const { return baseline_; }
  [[nodiscard]] const Side& patched() const { return patched_; }
  [[nodiscard]] const BuildCode& patched_code() const { return patched_code_; }

  // Whether or not anything executes them.
  [[nodiscard]] const std::set<std::string>& changed_functions() const { return changed_; }

  [[nodiscard]] ProbeComparison compare(std::span<const Probe> probes) const;

 private:
  const Side& baseline_;
  const Side& patched_;
  BuildCode baseline_code_;
  BuildCode patched_code_;
  std::set<std::string> changed_;
};

}  // namespace tb
