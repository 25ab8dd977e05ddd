// This build's own modules, each loaded when it is first asked for.
#pragma once

#include <vector>

#include "variants/module.h"

namespace tb {

// The tiers of the host's architecture, the one that `best` prefers first.
std::vector<const Tier*> tiers_by_preference();

// Open if the tier is usable, else only described. Empty if it was not built.
const Module& built_module(const Tier& tier);

}  // namespace tb
