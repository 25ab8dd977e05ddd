// The machine as `probe` prints it and as a run records it. It holds no host or user name.
#pragma once

#include "support/json.h"

namespace tb {

// Keys: cpu (name), folder, architecture, features[], hypervisor, cores, logical_cpus, cpu_quota,
// caches{l1,l2,l3}, memory_bytes, os, and counters{<event>: {available, reason}}.
Json describe_host();

}  // namespace tb
