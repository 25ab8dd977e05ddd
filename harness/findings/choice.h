// Which entrant of a contest to ship. Pure functions.
#pragma once

#include <optional>
#include <vector>

#include "findings/pairings.h"

namespace tb {

struct Choice {
  size_t winner = 0;
  Level level = Level::kKernel;  // the deepest at which the arms in question were compared
  bool in_cycle = false;         // arms that it beats at that level beat it in turn
  // Arms that no chain of wins and ties puts at or below the winner, less those beaten by another
  // such arm, and arms that beat it at a shallower level. Only a new run can settle these.
  std::vector<size_t> unsettled;
};

// Among shippable entrants that are at least as exact as `least_exact`. Others still link them.
std::optional<Choice> choose(const Contest& contest, Exactness least_exact);

}  // namespace tb
