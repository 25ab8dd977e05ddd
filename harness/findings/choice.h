// Which entrant of a contest to ship, if the evidence settles it. A pure function.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "findings/dispatch.h"
#include "findings/pairings.h"

namespace tb {

struct Choice {
  std::optional<size_t> winner;
  std::vector<std::string> unsettled;  // without a winner: the arms that a new run should pair
  std::vector<std::string> notes;      // why there is none, or what it rests on
};

// Among shippable entrants that are at least as exact as `least_exact`. The winner is behind none
// of the others, and is either dispatch's pick or an arm that was measured to replace it.
Choice choose(const Contest& contest, std::span<const Dispatched> dispatch_order,
              Exactness least_exact);

}  // namespace tb
