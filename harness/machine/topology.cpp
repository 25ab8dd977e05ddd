#include "machine/topology.h"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <map>
#include <memory>
#include <set>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>

#include "machine/affinity.h"
#include "machine/memory_policy.h"
#include "machine/resource_limits.h"
#include "support/error.h"

namespace tb {
namespace {

// hwloc gives a "favoured" core, which boosts a few percent higher, a kind of its own.
constexpr double kSameClassSpeed = 0.85;

constexpr size_t kAssumedL1 = size_t{32} << 10;
constexpr size_t kAssumedL2 = size_t{256} << 10;

// Ordered fastest first.
struct CoreKind {
  bool efficiency_core = false;
  double capacity = 0;
  double clock = 0;

  bool operator<(const CoreKind& other) const {
    return std::tie(efficiency_core, other.capacity, other.clock) <
           std::tie(other.efficiency_core, capacity, clock);
  }
};

CoreKind kind_of(hwloc_topology* machine, const hwloc_obj* unit) {
  const int index = hwloc_cpukinds_get_by_cpuset(machine, unit->cpuset, 0);
  if (index < 0) return {};
  unsigned count = 0;
  hwloc_info_s* infos = nullptr;
  hwloc_cpukinds_get_info(machine, index, nullptr, nullptr, &count, &infos, 0);
  std::map<std::string_view, const char*> info = {
      {"CoreType", ""}, {"LinuxCapacity", "0"}, {"FrequencyMaxMHz", "0"}};
  for (unsigned i = 0; i < count; ++i) info[infos[i].name] = infos[i].value;
  // Linux rates Arm's cores by capacity; on x86 it may rate all alike, and the clock tells more.
  const double capacity = std::strtod(info["LinuxCapacity"], nullptr);
  const double clock = std::strtod(info["FrequencyMaxMHz"], nullptr);
  return {std::string_view(info["CoreType"]) == "IntelAtom", capacity, clock};
}

std::map<CoreKind, int> classes_of(const std::vector<CoreKind>& kinds) {
  std::map<CoreKind, int> classes;
  CoreKind leader = std::ranges::min(kinds, std::less{});
  int core_class = 0;
  for (const CoreKind& kind : std::set(kinds.begin(), kinds.end())) {
    if (kind.efficiency_core != leader.efficiency_core ||
        kind.capacity < kSameClassSpeed * leader.capacity ||
        kind.clock < kSameClassSpeed * leader.clock) {
      leader = kind;
      ++core_class;
    }
    classes[kind] = core_class;
  }
  return classes;
}

std::array<Cache, 3> caches_above(const hwloc_obj* unit) {
  std::array<Cache, 3> caches;
  for (const hwloc_obj* object = unit; object != nullptr; object = object->parent) {
    if (hwloc_obj_type_is_dcache(object->type) == 0 || object->attr->cache.depth > caches.size())
      continue;
    caches.at(object->attr->cache.depth - 1) = {static_cast<int>(object->logical_index),
                                                object->attr->cache.size};
  }
  return caches;
}

// Memory without CPUs, such as CXL or HBM, has higher numbers than the DRAM beside it.
int nearest_node(const hwloc_obj* unit) { return hwloc_bitmap_first(unit->nodeset); }

void add_nodes(hwloc_topology* machine, Topology& topology) {
  std::set<int> nodes;
  std::map<int, std::set<int>> nodes_by_l3;
  for (hwloc_obj* unit = nullptr;
       (unit = hwloc_get_next_obj_by_type(machine, HWLOC_OBJ_PU, unit)) != nullptr;) {
    if (nearest_node(unit) < 0) continue;
    nodes.insert(nearest_node(unit));
    nodes_by_l3[caches_above(unit).back().id].insert(nearest_node(unit));
  }
  for (LogicalCpu& cpu : topology.cpus) {
    Cache& l3 = cpu.caches.back();
    l3.slices = std::max(static_cast<int>(nodes_by_l3[l3.id].size()), 1);
  }
  if (nodes.size() > 1) topology.nodes.assign(nodes.begin(), nodes.end());
}

void add_cache_sizes(Topology& topology) {
  const auto [l1, l2, l3] = std::ranges::min(topology.cpus, {}, &LogicalCpu::core_class).caches;
  topology.caches = {l1.bytes > 0 ? l1.bytes : kAssumedL1, l2.bytes > 0 ? l2.bytes : kAssumedL2,
                     l3.bytes, l1.bytes == 0 || l2.bytes == 0};
  for (LogicalCpu& cpu : topology.cpus) {
    if (cpu.caches[0].bytes == 0) cpu.caches[0] = {cpu.core, kAssumedL1};
    if (cpu.caches[1].bytes == 0) cpu.caches[1] = {cpu.core, kAssumedL2};
  }
}

Topology read_host_topology() {
  // The machine's plugins may belong to another build of hwloc, and describe only devices.
  setenv("HWLOC_PLUGINS_PATH", "", 1);
  hwloc_topology* machine = nullptr;
  if (hwloc_topology_init(&machine) != 0) throw_system_error("cannot start hwloc");
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology*)> owner(machine,
                                                                         hwloc_topology_destroy);
  if (hwloc_topology_load(machine) != 0) throw_system_error("cannot read the CPU topology");
  Topology topology = read_topology(machine, original_affinity());
  // As `numactl --membind` leaves it.
  if (const std::vector<int> bound = bound_nodes(); !bound.empty() && !topology.nodes.empty())
    topology.nodes = bound;
  topology.cpu_quota = cpu_quota(read_system_file);
  topology.available_memory = available_memory(read_system_file);
  return topology;
}

}  // namespace

int Topology::cores() const {
  std::set<int> distinct;
  for (const LogicalCpu& cpu : cpus) distinct.insert(cpu.core);
  return static_cast<int>(distinct.size());
}

Topology read_topology(hwloc_topology* machine, const std::vector<int>& allowed) {
  Topology topology;
  std::vector<CoreKind> kinds;
  for (const int id : allowed) {
    hwloc_obj* unit = hwloc_get_pu_obj_by_os_index(machine, id);
    if (unit == nullptr) continue;  // offline
    const hwloc_obj* core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, unit);
    kinds.push_back(kind_of(machine, unit));
    topology.cpus.push_back(
        {.id = id,
         .core = static_cast<int>((core != nullptr ? core : unit)->logical_index),
         .efficiency_core = kinds.back().efficiency_core,
         .node = nearest_node(unit),
         .caches = caches_above(unit)});
  }
  if (kinds.empty()) throw std::runtime_error("hwloc knows none of the CPUs in the affinity mask");
  const std::map<CoreKind, int> classes = classes_of(kinds);
  for (size_t i = 0; i < kinds.size(); ++i) topology.cpus[i].core_class = classes.at(kinds[i]);
  add_nodes(machine, topology);
  add_cache_sizes(topology);
  return topology;
}

const Topology& host_topology() {
  static const Topology topology = read_host_topology();
  return topology;
}

}  // namespace tb
