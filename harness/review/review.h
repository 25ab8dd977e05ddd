// From two builds to the scenario that judges what differs between them.
#pragma once

#include <string>
#include <vector>

#include "review/side.h"
#include "scenario/request.h"

namespace tb {

struct ReviewChoices {
  std::vector<std::string> ops;  // empty for all
  bool gate = false;             // nothing that has changed may go untimed to save time
};

// The scenario heeds `overrides.model` and `overrides.formats`. Throws InputError.
Scenario review_scenario(const Side& baseline, const Side& patched, const ReviewChoices& choices,
                         const Overrides& overrides);

}  // namespace tb
