// Which contender of a contest to ship, if the evidence settles it. A pure function.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "judge/findings/pairings.h"

namespace tb {

// A variant that dispatch may pick.
struct Dispatched {
  std::string id;
  std::string tier;
  Exactness exactness = Exactness::kReordered;
  std::string source_hash;
};

struct Choice {
  std::optional<size_t> winner;
  std::vector<std::string> unsettled;  // without a winner: the arms that a new run should pair
  std::vector<std::string> notes;      // why there is none, or what it rests on
};

// Empty if `arm` has met `other`, and at each level ties with it or is no slower.
std::string why_maybe_slower(const Contest& contest, size_t arm, size_t other);

// Among shippable contenders that are at least as exact as `least_exact`. The winner is behind none
// of the others, and is either dispatch's pick or an arm that was measured to replace it.
Choice choose(const Contest& contest, std::span<const Dispatched> dispatch_order,
              Exactness least_exact);

}  // namespace tb
