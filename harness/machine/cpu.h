// What a CPU is and what it can run.
#pragma once

#include <set>
#include <string>
#include <vector>
#include "records/machine.h"

namespace tb {

struct Cpu {
  std::string architecture;  // "x86_64" or "aarch64"
  std::string name;
  // Usable here: the CPU has them and the OS has enabled them. Spelled as in /proc/cpuinfo.
  std::set<std::string> features;
  // The CPU has them, but the OS does not save their registers.
  std::set<std::string> disabled;
  // "Zen 3", or "family 6 model 250" for one that is not in the table.
  std::string microarchitecture;
  std::string hypervisor;  // its name, "none", "unnamed", or "unknown" where nothing tells
  // The kinds of core in a dump of a hybrid CPU. The host's are in its Topology.
  std::vector<CoreClass> core_classes;
};

const Cpu& host_cpu();

// The CPU's folder under results/, such as "amd-epyc-zen3".
std::string folder_name(const Cpu& cpu);

}  // namespace tb
