// What `recommend --measure` measures: an ordinary scenario, of challengers against `best`.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "scenario/scenario.h"

namespace tb {

struct Challenger {
  std::string id;
  double speed = 0;  // in one phase, over that of the variant to beat
  bool requantized = false;
};

// Those worth a place in the race, the fastest first: two that keep ggml's activations and one
// that does not. All but the first must come near the variant to beat.
std::vector<std::string> shortlist(std::vector<Challenger> challengers);

// Rehearses every variant of the formats that can run here, and makes a claim for each format and
// phase. Throws InputError if no format has two variants to pair.
Scenario plan_race(std::span<const Format* const> formats, std::span<const Phase> phases,
                   bool only_exact, Budget budget);

}  // namespace tb
