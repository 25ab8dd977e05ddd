// From a claim's arms as typed to the pairs that they mean here, one for each format in play.
// All throw InputError, naming the place.
#pragma once

#include <vector>
#include "scenario/request.h"

namespace tb {

struct ResolvedPair {
  ArmChoice baseline;
  ArmChoice candidate;
  ArmId typed_baseline;
};

// One of the claim's candidates against each of its baselines.
std::vector<ResolvedPair> claim_pairs(const ClaimSpec& claim, const ArmId& candidate,
                                      const ArmContext& context, const FilePaths& files);

// The same for a target. The candidate alone decides the format, and each of its arms meets every
// rival.
std::vector<ResolvedPair> target_pairs(const ClaimSpec& claim, const ArmId& candidate,
                                       const ArmContext& context, const FilePaths& files);

// Whether any of its arms has no engine of its own.
bool has_kernel_arm(const ClaimSpec& claim);

}  // namespace tb
