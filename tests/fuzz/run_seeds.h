// Small runs, cut from the archived ones.
#pragma once

#include <string>
#include <vector>

namespace tb::fuzz {

// Each is a run.json on one line, and then its samples.
std::vector<std::string> run_seeds();

}  // namespace tb::fuzz
