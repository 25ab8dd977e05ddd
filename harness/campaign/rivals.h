// The builds that a scenario leaves to the command line, and the rivals of a target.
#pragma once

#include <span>
#include <vector>

#include "campaign/request.h"

namespace tb {

// Tells the scenarios where their peers are. Throws InputError for a peer that none of them names,
// and if they name some and none is given.
void give_peers(std::span<Scenario> scenarios, const Overrides& overrides);

// The claim's baselines for a candidate of `format`. Left out are a build that lacks the format,
// unless all do, and a mode that is the same code as another rival. A build may name another
// format.
std::vector<ArmChoice> choose_rivals(const ClaimSpec& claim, const Format& format,
                                     const ArmContext& context);

// Whether it is a build that runs here, but not in the arm's format.
bool build_lacks_format(const ArmChoice& arm);

}  // namespace tb
