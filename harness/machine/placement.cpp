// Where threads go: pure functions of a Topology.
#include <algorithm>
#include <map>
#include <set>
#include <tuple>

#include "machine/topology.h"

namespace tb {
namespace {

bool belongs_to(const LogicalCpu& cpu, Placement placement) {
  if (placement == Placement::kFastCores) return cpu.core_class == 0;
  return placement != Placement::kSlowCores || cpu.core_class != 0;
}

std::vector<LogicalCpu> placed_cpus(const Topology& topology, Placement placement) {
  std::vector<LogicalCpu> cpus;
  std::map<int, int> seen_on_core;
  std::map<int, int> sibling_rank;
  for (const LogicalCpu& cpu : topology.cpus) {
    if (!belongs_to(cpu, placement)) continue;
    cpus.push_back(cpu);
    sibling_rank[cpu.id] = seen_on_core[cpu.core]++;
  }
  const bool paired = placement == Placement::kSiblings;
  if (paired && seen_on_core.size() == cpus.size()) return {};
  std::ranges::sort(cpus, {}, [&](const LogicalCpu& cpu) {
    return std::tuple(paired ? 0 : sibling_rank[cpu.id], cpu.core_class, cpu.core, cpu.id);
  });
  // Rounded down: spinning threads beyond the quota are throttled in the middle of their work.
  if (topology.cpu_quota) {
    cpus.resize(
        std::min(cpus.size(), std::max<size_t>(1, static_cast<size_t>(*topology.cpu_quota))));
  }
  return cpus;
}

}  // namespace

std::vector<int> placement_order(const Topology& topology, Placement placement) {
  std::vector<int> ids;
  for (const LogicalCpu& cpu : placed_cpus(topology, placement)) ids.push_back(cpu.id);
  return ids;
}

int all_threads(const Topology& topology, Placement placement) {
  std::set<int> places;
  for (const LogicalCpu& cpu : placed_cpus(topology, placement)) {
    places.insert(placement == Placement::kSiblings ? cpu.id : cpu.core);
  }
  return static_cast<int>(places.size());
}

}  // namespace tb
