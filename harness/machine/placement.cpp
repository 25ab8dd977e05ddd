#include "machine/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <stdexcept>
#include <tuple>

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

std::vector<int> nodes_of(const Topology& topology, std::span<const LogicalCpu> cpus,
                          MemoryPolicy policy) {
  std::vector<int> nodes = topology.nodes;
  if (policy == MemoryPolicy::kInterleave) return nodes;
  if (policy == MemoryPolicy::kOneNode) cpus = cpus.first(1);
  std::erase_if(nodes,
                [&](int node) { return std::ranges::count(cpus, node, &LogicalCpu::node) == 0; });
  if (!nodes.empty() || topology.nodes.empty()) return nodes;
  // The process may not use the threads' own memory.
  return policy == MemoryPolicy::kOneNode ? std::vector{topology.nodes.front()} : topology.nodes;
}

size_t least_share(std::span<const LogicalCpu> cpus, size_t level) {
  const auto slice_of = [&](const LogicalCpu& cpu) {
    const Cache& cache = cpu.caches.at(level);
    return std::pair(cache.id, cache.slices > 1 ? cpu.node : 0);
  };
  std::map<std::pair<int, int>, size_t> users;
  for (const LogicalCpu& cpu : cpus) ++users[slice_of(cpu)];
  size_t least = SIZE_MAX;
  for (const LogicalCpu& cpu : cpus) {
    const Cache& cache = cpu.caches.at(level);
    least = std::min(least, cache.bytes / cache.slices / users[slice_of(cpu)]);
  }
  return least;
}

size_t total_bytes(std::span<const LogicalCpu> cpus, size_t level) {
  std::set<int> seen;
  size_t total = 0;
  for (const LogicalCpu& cpu : cpus) {
    if (seen.insert(cpu.caches.at(level).id).second) total += cpu.caches.at(level).bytes;
  }
  return total;
}

}  // namespace

std::vector<int> placement_order(const Topology& topology, Placement placement) {
  std::vector<int> ids;
  for (const LogicalCpu& cpu : placed_cpus(topology, placement)) ids.push_back(cpu.id);
  return ids;
}

int all_threads(const Topology& topology, Placement placement) {
  const std::vector<LogicalCpu> cpus = placed_cpus(topology, placement);
  std::set<int> places;
  for (const LogicalCpu& cpu : cpus) {
    if (placement == Placement::kSpread && cpu.efficiency_core && !cpus.front().efficiency_core)
      continue;
    places.insert(placement == Placement::kSiblings ? cpu.id : cpu.core);
  }
  return static_cast<int>(places.size());
}

Team default_team() {
  static const Team team{all_threads(host_topology(), Placement::kSpread)};
  return team;
}

Binding binding_of(const Topology& topology, const Team& team) {
  std::vector<LogicalCpu> cpus = placed_cpus(topology, team.placement);
  if (team.threads > std::ssize(cpus)) {
    throw std::runtime_error(
        fmt::format("a cell needs {} CPUs and this process has {}", team.threads, cpus.size()));
  }
  cpus.resize(team.threads);
  Binding binding{.cpus = placement_order(topology, team.placement),
                  .nodes = nodes_of(topology, cpus, team.memory),
                  .shares = {least_share(cpus, 0), least_share(cpus, 1), least_share(cpus, 2)},
                  .cached_bytes = total_bytes(cpus, 1) + total_bytes(cpus, 2)};
  binding.cpus.resize(team.threads);
  return binding;
}

const Binding& binding_of(const Team& team) {
  static std::map<Team, Binding> known;
  if (!known.contains(team)) known.emplace(team, binding_of(host_topology(), team));
  return known.at(team);
}

}  // namespace tb
