// The machine as `probe` prints it and as a run records it. It holds no host or user name.
#pragma once

#include "machine/cpu.h"
#include "support/json.h"

namespace tb {

// Keys: cpu (name), folder, architecture, microarchitecture, features[], disabled_features[],
// hypervisor, and core_classes[]{name, logical_cpus}, which is empty unless the CPU is hybrid.
Json describe_cpu(const Cpu& cpu);

// Those of `describe_cpu`, and cores, logical_cpus, cpu_quota, caches{l1,l2,l3,assumed},
// memory_bytes, available_memory_bytes, os, and counters{<event>: {available, reason, event}}.
Json describe_host();

}  // namespace tb
