// The table of tiers, kernels/tiers/tiers.json, as plain data.
#pragma once

#include <string>
#include <vector>

namespace tb {

struct Tier {
  std::string name;
  std::string architecture;
  std::string flags;  // the tier's own compiler flags
  std::vector<std::string> features;
  std::string header;       // of its vector operations, in kernels/tiers
  bool is_partial = false;  // it is in neither group `plain` nor `simd`, so has only some formats
};

// Both architectures' tiers. Within one, `best` prefers later entries.
const std::vector<Tier>& all_tiers();

}  // namespace tb
