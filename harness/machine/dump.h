// Another machine's CPU, from a CPUID dump in AIDA64's layout or a copy of /proc/cpuinfo.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "machine/cpu.h"

namespace tb {

// The features are those that all of its logical CPUs have. Throws InputError, naming `source`.
Cpu parse_dump(std::string_view text, const std::string& source);

Cpu read_dump(const std::filesystem::path& path);

}  // namespace tb
