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

// The data caches above a logical CPU, nearest first.
std::vector<const hwloc_obj*> caches_above(hwloc_topology* machine, int cpu) {
  std::vector<const hwloc_obj*> caches;
  for (const hwloc_obj* object = hwloc_get_pu_obj_by_os_index(machine, cpu); object != nullptr;
       object = object->parent) {
    if (hwloc_obj_type_is_dcache(object->type) != 0) caches.push_back(object);
  }
  return caches;
}

Caches caches_of(hwloc_topology* machine, const Topology& topology) {
  Caches caches;
  const int first = placement_order(topology, Placement::kSpread).front();
  for (const hwloc_obj* cache : caches_above(machine, first)) {
    if (cache->type == HWLOC_OBJ_L1CACHE) caches.l1 = cache->attr->cache.size;
    if (cache->type == HWLOC_OBJ_L2CACHE) caches.l2 = cache->attr->cache.size;
    if (cache->type == HWLOC_OBJ_L3CACHE) caches.l3 = cache->attr->cache.size;
  }
  std::set<const hwloc_obj*> last_level;
  for (const LogicalCpu& cpu : topology.cpus) {
    const std::vector<const hwloc_obj*> above = caches_above(machine, cpu.id);
    if (!above.empty() && last_level.insert(above.back()).second) {
      caches.last_level_total += above.back()->attr->cache.size;
    }
  }
  caches.assumed = caches.l1 == 0 || caches.l2 == 0;
  if (caches.l1 == 0) caches.l1 = kAssumedL1;
  if (caches.l2 == 0) caches.l2 = kAssumedL2;
  caches.last_level_total = std::max(caches.last_level_total, caches.l2);
  return caches;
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
    topology.cpus.push_back({id, static_cast<int>((core != nullptr ? core : unit)->logical_index)});
    kinds.push_back(kind_of(machine, unit));
  }
  if (kinds.empty()) throw std::runtime_error("hwloc knows none of the CPUs in the affinity mask");
  const std::map<CoreKind, int> classes = classes_of(kinds);
  for (size_t i = 0; i < kinds.size(); ++i) topology.cpus[i].core_class = classes.at(kinds[i]);
  topology.caches = caches_of(machine, topology);
  return topology;
}

const Topology& host_topology() {
  static const Topology topology = read_host_topology();
  return topology;
}

std::vector<int> cpus_for(int threads, Placement placement) {
  std::vector<int> cpus = placement_order(host_topology(), placement);
  if (threads > std::ssize(cpus)) {
    throw std::runtime_error("a cell needs " + std::to_string(threads) +
                             " CPUs and this process has " + std::to_string(cpus.size()));
  }
  cpus.resize(threads);
  return cpus;
}

}  // namespace tb
