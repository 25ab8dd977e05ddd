// Makes probes in one build, and records what each executes.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "review/probes.h"

namespace tb {

struct Execution {
  std::string failure;           // as in "crashed with SIGABRT"; if so, there is nothing else
  FunctionHashes code;           // repacking included, but not choosing a layout or making a graph
  std::string output;            // a hash; empty if a second call gave another
  std::string path;              // the weights' layout
  std::set<std::string> set_up;  // the functions that ran before the call
};

// Each probe runs in a process of its own.
Child start_probes(const Side& side, const BuildCode& code, std::span<const Probe> probes);

// Waits for the next of those probes. Throws std::runtime_error.
Execution next_execution(Child& probes);

}  // namespace tb
