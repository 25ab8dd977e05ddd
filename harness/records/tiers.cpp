#include "records/tiers.h"

namespace tb {

const std::vector<Tier>& all_tiers() {
  static const std::vector<Tier> tiers = {
#include "tier_rows.inc"  // written by cmake/tables.cmake
  };
  return tiers;
}

}  // namespace tb
