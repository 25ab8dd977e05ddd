#include "machine/description.h"

#include <fmt/core.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <nlohmann/json.hpp>

#include "machine/counters.h"
#include "machine/energy.h"
#include "machine/events.h"
#include "machine/system_files.h"
#include "machine/thread_pool.h"
#include "machine/topology.h"
#include "support/text.h"

namespace tb {
namespace {

// "Debian GNU/Linux 12 (bookworm), Linux 6.1.0". A kernel's suffix may name its builder or host.
std::string operating_system() {
  utsname system{};
  uname(&system);
  const std::string_view release = system.release;
  std::string kernel = fmt::format("Linux {}", release.substr(0, release.find_first_of("-+")));
  for (const std::string& line : split(read_system_file("/etc/os-release"), "\n")) {
    const std::vector<std::string> parts = split(line, "=\"");
    if (parts.size() == 2 && parts[0] == "PRETTY_NAME") return parts[1] + ", " + kernel;
  }
  return kernel;
}

std::vector<CoreClass> core_classes_of(const Topology& topology) {
  std::map<int, int> sizes;
  for (const LogicalCpu& cpu : topology.cpus) ++sizes[cpu.core_class];
  std::vector<CoreClass> classes;
  if (sizes.size() < 2) return classes;
  for (const auto& [rank, size] : sizes) {
    const std::string slower = rank == 1 ? "efficiency" : fmt::format("efficiency {}", rank);
    classes.push_back({rank == 0 ? "performance" : slower, size});
  }
  return classes;
}

// Only opening and reading a counter shows whether it works.
Json try_counters(const Topology& topology) {
  std::vector<std::string> events = usual_events();
  events.emplace_back(kEnergyEvent);
  const ThreadPool pinned({placement_order(topology, Placement::kSpread).front()});
  Json result;
  for (const std::string& event : events) {
    const std::string reason = why_uncountable(event, pinned.thread_ids());
    result[event] = {{"available", reason.empty()}, {"reason", reason}};
    if (reason.empty()) result[event]["event"] = native_event(event);
  }
  return result;
}

}  // namespace

Json describe_cpu(const Cpu& cpu) {
  Json classes = Json::array();
  for (const CoreClass& core_class : cpu.core_classes) {
    classes.push_back({{"name", core_class.name}, {"logical_cpus", core_class.logical_cpus}});
  }
  return {{"cpu", cpu.name},
          {"folder", folder_name(cpu)},
          {"architecture", cpu.architecture},
          {"microarchitecture", cpu.microarchitecture},
          {"features", cpu.features},
          {"disabled_features", cpu.disabled},
          {"hypervisor", cpu.hypervisor},
          {"core_classes", classes}};
}

Json describe_host() {
  const Topology& topology = host_topology();
  Cpu cpu = host_cpu();
  cpu.core_classes = core_classes_of(topology);
  std::set<int> cores;
  for (const LogicalCpu& logical : topology.cpus) cores.insert(logical.core);

  Json host = describe_cpu(cpu);
  host["cores"] = cores.size();
  host["logical_cpus"] = topology.cpus.size();
  host["cpu_quota"] = topology.cpu_quota ? Json(*topology.cpu_quota) : Json();
  const Caches& caches = topology.caches;
  host["caches"] = {
      {"l1", caches.l1}, {"l2", caches.l2}, {"l3", caches.l3}, {"assumed", caches.assumed}};
  host["memory_bytes"] = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  host["available_memory_bytes"] = topology.available_memory;
  host["os"] = operating_system();
  host["counters"] = try_counters(topology);
  return host;
}

}  // namespace tb
