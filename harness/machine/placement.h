// Where a team's threads and memory go, and what they have of the caches.
#pragma once

#include <cstddef>
#include <vector>

#include "machine/topology.h"
#include "records/workload.h"

namespace tb {

// The CPUs that threads take, in order, cut to the quota. Empty if the machine has no such
// placement: siblings without SMT, or slow cores with one class.
std::vector<int> placement_order(const Topology& topology, Placement placement);

// What "all threads" means: one per physical core, or with kSiblings per logical CPU, within quota.
// Like llama-bench, kSpread leaves out Intel's efficiency cores, which the others would wait for.
int all_threads(const Topology& topology, Placement placement);

// All threads of this machine, in the default placement.
Team default_team();

// For work that is not timed.
inline int parallel_jobs() { return all_threads(host_topology(), Placement::kAllCores); }

struct Binding {
  std::vector<int> cpus;    // by thread
  std::vector<int> nodes;   // of their memory; empty if the machine has one
  CacheSizes shares;        // the least that a thread has of each level, if all use as much
  size_t cached_bytes = 0;  // in all the L2s and L3s that they reach
};

// Throws std::runtime_error if there are too few CPUs.
Binding binding_of(const Topology& topology, const Team& team);

// On this machine.
const Binding& binding_of(const Team& team);

}  // namespace tb
