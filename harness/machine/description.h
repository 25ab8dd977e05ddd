// The machine as `probe` prints it and as a run records it.
#pragma once

#include <string>
#include <vector>
#include "machine/cpu.h"
#include "records/machine.h"

namespace tb {

CpuDescription describe_cpu(const Cpu& cpu);

Machine describe_host(std::vector<std::string> disabled_tiers);

}  // namespace tb
