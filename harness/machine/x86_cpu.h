// An x86-64 CPU, as a pure function of its CPUID leaves and of XCR0.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <utility>

#include "machine/cpu.h"

namespace tb {

// EAX, EBX, ECX and EDX, by leaf and subleaf.
using CpuidLeaves = std::map<std::pair<uint32_t, uint32_t>, std::array<uint32_t, 4>>;

// `xcr0` says which registers the OS saves.
Cpu decode_cpuid(const CpuidLeaves& leaves, uint64_t xcr0);

// "performance" or "efficiency" for the core that gave these leaves; empty unless it is hybrid.
std::string hybrid_core_class(const CpuidLeaves& leaves);

// Whether `decode_cpuid` reports this feature.
bool is_x86_feature(std::string_view name);

std::string x86_microarchitecture(std::string_view vendor, unsigned family, unsigned model);

}  // namespace tb
