// The kernel's performance monitoring units: which one counts where, and why one may not open.
#include <fmt/format.h>
#include <hwloc.h>
#include <perfmon/perf_event.h>

#include <algorithm>
#include <cstring>

#include "machine/events.h"
#include "machine/system_files.h"
#include "support/text.h"

namespace tb {

std::vector<CorePmu> hybrid_pmus(const std::string& devices) {
  std::vector<CorePmu> pmus;
  const std::unique_ptr<hwloc_bitmap_s, void (*)(hwloc_bitmap_t)> cpus(hwloc_bitmap_alloc(),
                                                                       hwloc_bitmap_free);
  for (const std::filesystem::path& device : entries_of(devices)) {
    // Only a core's PMU has this file; the others have "cpumask".
    const std::string list(trim(read_system_file(device / "cpus")));
    if (list.empty() || hwloc_bitmap_list_sscanf(cpus.get(), list.c_str()) != 0) continue;
    pmus.push_back({static_cast<uint32_t>(std::stoul(read_system_file(device / "type")))});
    for (int cpu = -1; (cpu = hwloc_bitmap_next(cpus.get(), cpu)) >= 0;)
      pmus.back().cpus.push_back(cpu);
  }
  if (pmus.size() < 2) pmus.clear();
  return pmus;
}

void target_pmu(perf_event_attr& event, const std::vector<CorePmu>& pmus,
                const std::vector<int>& cpus) {
  const uint32_t type = event.type;
  if (type == PERF_TYPE_SOFTWARE) return;
  const auto pmu = std::ranges::find_if(pmus, [&](const CorePmu& each) {
    return std::ranges::all_of(cpus,
                               [&](int cpu) { return std::ranges::count(each.cpus, cpu) > 0; });
  });
  if (pmu == pmus.end()) {
    throw Uncountable(
        "the threads span core classes, whose counts do not add up; place them on one class");
  }
  if (type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE) {
    // A generic event takes its PMU in the upper half.
    event.config = (event.config & UINT32_MAX) | uint64_t{pmu->type} << 32;
  } else if (type != pmu->type && std::ranges::count(pmus, type, &CorePmu::type) > 0) {
    throw Uncountable("it is an event of another core class; place the threads on that class");
  } else if (type == PERF_TYPE_RAW) {
    event.type = pmu->type;
  }
}

std::string explain_open_failure(int error) {
  switch (error) {
    case ENOENT:
    case ENODEV:
    case EOPNOTSUPP:
      return "the kernel has no PMU that counts it, as is usual in a virtual machine; run on bare "
             "metal or turn on the hypervisor's virtual PMU";
    case EACCES:
    case EPERM:
      return "the system forbids counting it; lower kernel.perf_event_paranoid with sysctl (to 2, "
             "or to 1 for the scheduler's events), and give a container --cap-add PERFMON";
    case ENOSYS:
      return "this system has no perf_event_open; use a kernel built with CONFIG_PERF_EVENTS, "
             "outside any emulator or sandbox";
    case EMFILE:
      return "there are too many open files; raise `ulimit -n` or count fewer events";
    default:
      return fmt::format("perf_event_open failed ({}); see whether `perf stat` can count it",
                         std::strerror(error));
  }
}

}  // namespace tb
