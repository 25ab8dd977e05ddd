#include "machine/pmu.h"

#include <fmt/core.h>
#include <perfmon/perf_event.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "machine/events.h"
#include "machine/system_files.h"
#include "support/text.h"

namespace tb {
namespace {

// "0-3,8" is 0, 1, 2, 3 and 8.
std::vector<int> parse_cpu_list(std::string_view list) {
  std::vector<int> cpus;
  for (const std::string& range : split(list, ",")) {
    const std::vector<std::string> ends = split(range, "-");
    for (int cpu = std::stoi(ends.front()); cpu <= std::stoi(ends.back()); ++cpu)
      cpus.push_back(cpu);
  }
  return cpus;
}

}  // namespace

std::vector<CorePmu> hybrid_pmus(const std::string& devices) {
  std::vector<CorePmu> pmus;
  std::error_code absent;
  for (const auto& device : std::filesystem::directory_iterator(devices, absent)) {
    // Only a core's PMU has this file; the others have "cpumask".
    std::vector<int> cpus = parse_cpu_list(read_system_file(device.path() / "cpus"));
    if (cpus.empty()) continue;
    const auto type = static_cast<uint32_t>(std::stoul(read_system_file(device.path() / "type")));
    pmus.push_back({type, std::move(cpus)});
  }
  if (pmus.size() < 2) pmus.clear();
  return pmus;
}

std::optional<uint32_t> pmu_covering(const std::vector<CorePmu>& pmus,
                                     const std::vector<int>& cpus) {
  for (const CorePmu& pmu : pmus) {
    const auto covered = [&](int cpu) { return std::ranges::count(pmu.cpus, cpu) > 0; };
    if (std::ranges::all_of(cpus, covered)) return pmu.type;
  }
  return {};
}

EventCode code_for_cpus(EventCode code, const std::vector<CorePmu>& pmus,
                        const std::vector<int>& cpus) {
  if (code.type == PERF_TYPE_SOFTWARE) return code;
  const std::optional<uint32_t> pmu = pmu_covering(pmus, cpus);
  if (!pmu) {
    throw Uncountable(
        "the threads span core classes, whose counts do not add up; place them on one class");
  }
  // A generic event takes its PMU in the upper half.
  if (code.type == PERF_TYPE_HARDWARE || code.type == PERF_TYPE_HW_CACHE)
    return {code.type, (code.config & UINT32_MAX) | uint64_t{*pmu} << 32};
  if (code.type != *pmu && std::ranges::count(pmus, code.type, &CorePmu::type) > 0) {
    throw Uncountable("it is an event of another core class; place the threads on that class");
  }
  return {code.type == PERF_TYPE_RAW ? *pmu : code.type, code.config};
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
