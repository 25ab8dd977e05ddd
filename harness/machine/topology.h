// The CPUs and memory nodes that this process may use, and the CPUs' caches.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <vector>
#include "records/machine.h"

struct hwloc_topology;

namespace tb {

struct Cache {
  int id = 0;        // the CPUs that share it have the same
  size_t bytes = 0;  // 0 if there is none at this level
  // The NUMA nodes below it. With sub-NUMA clustering, each node's memory gets only its own slice.
  int slices = 1;
};

struct LogicalCpu {
  int id = 0;                    // the OS's number
  int core = 0;                  // SMT siblings share it
  int core_class = 0;            // 0 is the fastest
  bool efficiency_core = false;  // one of Intel's
  int node = -1;                 // its nearest memory, if this process may use any
  std::array<Cache, 3> caches;   // L1 data, L2 and L3
};

struct Topology {
  std::vector<LogicalCpu> cpus;  // those in the affinity mask
  // The NUMA nodes that some CPU is nearest to and that this process may use. Empty if the machine
  // has only one.
  std::vector<int> nodes;
  // Those of the fastest CPU. If the system does not tell, `l1` and `l2` are sizes that any recent
  // core has.
  CacheSizes caches;
  std::optional<double> cpu_quota;  // the cgroup's limit, in CPUs
  size_t available_memory = 0;      // within the cgroup's limit

  [[nodiscard]] int cores() const;
};

// A loaded hwloc topology, cut down to the `allowed` CPUs.
Topology read_topology(hwloc_topology* machine, const std::vector<int>& allowed);

// Read once, before any thread is pinned or any memory is bound.
const Topology& host_topology();

}  // namespace tb
