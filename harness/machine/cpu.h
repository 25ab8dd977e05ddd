// What a CPU is and what it can run.
#pragma once

#include <set>
#include <string>

namespace tb {

struct Cpu {
  std::string architecture;  // "x86_64" or "aarch64"
  std::string name;
  // Usable here: the CPU has them and the OS has enabled them. Spelled as in /proc/cpuinfo.
  std::set<std::string> features;
};

const Cpu& host_cpu();

// The CPU's folder under results/, such as "amd-epyc-zen3".
std::string folder_name(const Cpu& cpu);

}  // namespace tb
