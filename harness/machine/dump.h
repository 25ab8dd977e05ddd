// Another machine's CPU, from the text that a tool printed there: /proc/cpuinfo, lscpu, cpuid -r,
// or a CPUID dump in AIDA64's layout.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "machine/cpu.h"

namespace tb {

struct Dump {
  Cpu cpu;              // its features are those that all of the logical CPUs have
  std::string warning;  // why features may be missing; empty if the text looks whole
};

// Throws InputError, naming `source`.
Dump parse_dump(std::string_view text, const std::string& source);

Dump read_dump(const std::filesystem::path& path);

}  // namespace tb
