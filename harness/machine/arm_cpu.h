// An AArch64 CPU, as a pure function of what Linux says of it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "machine/cpu.h"

namespace tb {

// From the auxiliary vector's AT_HWCAP and AT_HWCAP2, and a name from `arm_core_name`.
Cpu decode_hwcaps(uint64_t hwcap, uint64_t hwcap2, const std::string& core_name);

// Whether `decode_hwcaps` reports this feature.
bool is_arm_feature(std::string_view name);

// From those two fields of the MIDR register: "Neoverse N1".
std::string arm_core_name(unsigned implementer, unsigned part);

// A core's name as `arm_core_name` spells it: lscpu has "Neoverse-N1".
std::string arm_core_spelling(const std::string& name);

}  // namespace tb
