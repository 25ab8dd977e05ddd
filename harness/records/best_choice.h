// A measured replacement for the variant that the kernels' priorities make `best`.
#pragma once

#include <map>
#include <string>

namespace tb {

struct BestChoice {
  std::string kernel;
  std::string tier;
  std::string run;      // the name of the folder of the run that showed it
  std::string sources;  // empty if it ships with tierbench; else of the two kernels as they raced

  bool operator==(const BestChoice&) const = default;
};

// By the id of the variant that is replaced.
using BestChoices = std::map<std::string, BestChoice>;

}  // namespace tb
