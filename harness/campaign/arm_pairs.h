// From a claim's arms as typed to the pairs that they mean here, one for each format in play.
#pragma once

#include <string>
#include <vector>

#include "campaign/request.h"
#include "support/error.h"

namespace tb {

struct ArmChoices {
  ArmChoice baseline;
  ArmChoice candidate;
};

// One of the claim's candidates against each of its baselines. Throws InputError, naming the place.
std::vector<ArmChoices> all_pairs(ClaimSpec claim, const std::string& candidate,
                                  const ArmContext& context, const FilePaths& files);

// Two ggml builds need nothing of our engine.
bool only_builds(const ClaimSpec& claim);

// Puts `place` before any complaint of `body`.
template <class Body>
auto at_place(const std::string& place, Body body) {
  try {
    return body();
  } catch (const InputError& error) {
    if (place.empty()) throw;
    throw InputError(place + ": " + error.what());
  }
}

}  // namespace tb
