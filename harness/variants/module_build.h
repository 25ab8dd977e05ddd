// scripts/campaign does not build every tier. A program in a build folder builds the others when it
// first needs them, so it chooses the same variants as after a full build.
#pragma once

#include <string>
#include <string_view>

#include "records/tiers.h"

namespace tb {

// Whether the program's build folder could build the tier's module, and has not yet.
bool awaits_build(const Tier& tier);

// Builds <name>.so, if it awaits its build. Throws, with the command, if that fails.
void build_module(const std::string& name);

// Builds every tier that awaits its build, whether or not this CPU can run it.
void build_all_tiers();

// Whether a kernel's source may define it: one for any architecture, or one for that tier. "best"
// stands for any kernel of the format.
bool is_in_sources(std::string_view format, std::string_view kernel, const Tier* tier = nullptr);

}  // namespace tb
