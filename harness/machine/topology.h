// The CPUs this process may use, their caches, and where threads go.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>
#include "records/machine.h"
#include "records/workload.h"

struct hwloc_topology;

namespace tb {

struct LogicalCpu {
  int id = 0;          // the OS's number
  int core = 0;        // SMT siblings share it
  int core_class = 0;  // 0 is the fastest
};

// The sizes are those seen from the first CPU of the placement order; `l3` is 0 where there is
// none. If the system does not tell, `l1` and `l2` are sizes that any recent core has.
struct Caches : CacheSizes {
  size_t last_level_total = 0;  // of every last-level cache that the usable CPUs reach
};

struct Topology {
  std::vector<LogicalCpu> cpus;  // those in the affinity mask
  Caches caches;
  std::optional<double> cpu_quota;  // the cgroup's limit, in CPUs
  size_t available_memory = 0;      // within the cgroup's limit

  [[nodiscard]] int cores() const;
};

// The CPUs and caches of a loaded hwloc topology, cut down to the `allowed` CPUs.
Topology read_topology(hwloc_topology* machine, const std::vector<int>& allowed);

// Read once, before any thread is pinned.
const Topology& host_topology();

// The CPUs that threads take, in order, cut to the quota. Empty if the machine has no such
// placement: siblings without SMT, or slow cores with one class.
std::vector<int> placement_order(const Topology& topology, Placement placement);

// The CPUs that a workload's threads take on this machine.
std::vector<int> cpus_for(int threads, Placement placement);

// What "all threads" means: one per physical core, or with kSiblings per logical CPU, within quota.
int all_threads(const Topology& topology, Placement placement);

}  // namespace tb
