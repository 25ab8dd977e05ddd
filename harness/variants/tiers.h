// Tiers by name, and which of them a CPU can run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "machine/cpu.h"
#include "records/tiers.h"

namespace tb {

// By a name as typed ("AVX-512-VNNI"). The host's architecture wins a shared name. Null if unknown.
const Tier* find_tier(std::string_view name);

// The tier that `arm` calls `name`. Throws InputError with a suggestion.
const Tier& tier_named(std::string_view name, std::string_view arm);

// Why `cpu` cannot run the tier ("this CPU lacks avx512f"); empty if it can.
std::string missing_for(const Tier& tier, const Cpu& cpu);

// The same for this process, which adds TIERBENCH_DISABLE and tiers the compiler could not build.
std::string unusable_reason(const Tier& tier);

// The names of those that this CPU could run, but for TIERBENCH_DISABLE.
std::vector<std::string> disabled_tiers();

}  // namespace tb
