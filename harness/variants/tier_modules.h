// This build's own modules, each loaded when it is first asked for.
#pragma once

#include <functional>
#include <vector>

#include "variants/module.h"

namespace tb {

// The tiers of the host's architecture, the one that `best` prefers first.
std::vector<const Tier*> tiers_by_preference();

// Open if the tier is usable, else only described. One that awaits its build is built now if this
// CPU can run it. Empty if there is no module.
const Module& built_module(const Tier& tier);

// The same, or one with only that format while the tier awaits its build. The tier's sources must
// have a kernel of the format.
const Module& module_with(const Tier& tier, const Format& format);

// The variants of the tiers that are `wanted`, by format, kernel and tier.
std::vector<Variant> variants_of_tiers(const std::function<bool(const Tier&)>& wanted);

}  // namespace tb
