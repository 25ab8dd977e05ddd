#include "machine/description.h"

#include <fmt/format.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "machine/emulation.h"
#include "machine/event_group.h"
#include "machine/events.h"
#include "machine/placement.h"
#include "machine/system_files.h"
#include "machine/thread_pool.h"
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
std::map<std::string, CounterState> try_counters(const Topology& topology) {
  std::vector<std::string> events = usual_events();
  events.emplace_back(kEnergyEvent);
  const ThreadPool pinned({placement_order(topology, Placement::kSpread).front()});
  std::map<std::string, CounterState> states;
  for (const std::string& event : events) {
    const std::string reason = why_uncountable(event, pinned.thread_ids());
    states[event] = {reason.empty(), reason, reason.empty() ? native_event(event) : ""};
  }
  return states;
}

}  // namespace

CpuDescription describe_cpu(const Cpu& cpu) {
  return {cpu.name,     folder_name(cpu), cpu.architecture, cpu.microarchitecture,
          cpu.features, cpu.disabled,     cpu.hypervisor,   cpu.core_classes};
}

Machine describe_host(std::vector<std::string> disabled_tiers) {
  const Topology& topology = host_topology();
  Machine host{describe_cpu(host_cpu())};
  host.core_classes = core_classes_of(topology);
  host.cores = topology.cores();
  host.logical_cpus = static_cast<int>(topology.cpus.size());
  host.cpu_quota = topology.cpu_quota;
  host.caches = topology.caches;
  host.memory_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  host.available_memory_bytes = topology.available_memory;
  host.memory_nodes = topology.nodes;
  host.emulated = is_emulated();
  if (is_wsl2(read_system_file)) host.hypervisor = "WSL2";
  host.os = operating_system();
  host.counters = try_counters(topology);
  host.disabled_tiers = std::move(disabled_tiers);
  return host;
}

}  // namespace tb
