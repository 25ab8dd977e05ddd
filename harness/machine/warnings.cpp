#include "machine/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>
#include <set>
#include <thread>

#include "machine/emulation.h"
#include "machine/memory_policy.h"
#include "support/text.h"

namespace tb {
namespace {

// The kernel counts load in hundredths of a second.
constexpr std::chrono::milliseconds kLoadInterval{250};
constexpr double kBusyCpus = 0.25;
constexpr double kStolenShare = 0.03;

struct Ticks {
  double busy = 0;
  double idle = 0;
  double stolen = 0;
};

// Since the system started.
Ticks ticks_of(const std::set<std::string>& cpus, const SystemFiles& files) {
  Ticks ticks;
  for (const std::string& line : split(files("/proc/stat"), "\n")) {
    // name user nice system idle iowait irq softirq steal
    const std::vector<std::string> words = split(line, " ");
    if (words.size() < 9 || !cpus.contains(words[0])) continue;
    const auto field = [&](size_t i) {
      return static_cast<double>(leading_number(words[i]).value_or(0));
    };
    ticks.busy += field(1) + field(2) + field(3) + field(6) + field(7);
    ticks.idle += field(4) + field(5);
    ticks.stolen += field(8);
  }
  return ticks;
}

void warn_of_governor(const std::set<std::string>& cpus, const SystemFiles& files,
                      std::vector<std::string>& warnings) {
  for (const std::string& cpu : cpus) {
    const std::string text = files("/sys/devices/system/cpu/" + cpu + "/cpufreq/scaling_governor");
    const std::string_view governor = trim(text);
    if (governor.empty() || governor == "performance") continue;
    warnings.push_back(
        fmt::format("The CPU frequency governor is '{}', so the clock follows the load; run "
                    "`cpupower frequency-set -g performance` as root.",
                    governor));
    return;
  }
}

void warn_of_load(const Ticks& before, const Ticks& after, size_t cpus,
                  std::vector<std::string>& warnings) {
  const double busy = after.busy - before.busy;
  const double stolen = after.stolen - before.stolen;
  const double all = std::max(busy + stolen + after.idle - before.idle, 1.0);
  if (const double load = busy / all * static_cast<double>(cpus); load >= kBusyCpus) {
    warnings.push_back(
        fmt::format("Other processes keep {:.1f} of the {} usable CPUs busy; stop them, or choose "
                    "idle CPUs with `taskset`.",
                    load, cpus));
  }
  // Time is stolen only from a busy CPU, and ours may be idle now. So the share since boot counts
  // too.
  const double share =
      std::max(stolen / all, after.stolen / std::max(after.busy + after.stolen, 1.0));
  if (share >= kStolenShare) {
    warnings.push_back(
        fmt::format("The hypervisor gives {:.0f}% of these CPUs' time to other guests; measure on "
                    "dedicated cores, or use `--budget thorough`.",
                    100 * share));
  }
}

void warn_of_threads(int threads, const Topology& topology, std::vector<std::string>& warnings) {
  if (threads > topology.cores()) {
    warnings.push_back(
        fmt::format("{} threads are more than the physical cores, so some share one; use "
                    "`--threads {}` unless that is the question.",
                    threads, topology.cores()));
  }
  if (topology.cpu_quota && threads > *topology.cpu_quota) {
    warnings.push_back(
        fmt::format("The CPU quota of {:g} is less than the thread count of {}, so the work will "
                    "be throttled; raise the quota, or use fewer threads.",
                    *topology.cpu_quota, threads));
  }
}

void warn_of_system(const Topology& topology, const SystemFiles& files,
                    std::vector<std::string>& warnings) {
  if (is_wsl2(files)) {
    warnings.emplace_back(
        "WSL2 invents its topology: the cores, their classes and their caches are not the real "
        "ones, and Windows may move a pinned thread; measure on Linux itself.");
  }
  if (topology.nodes.size() > 1 && !BoundMemory(topology.nodes).applied()) {
    warnings.emplace_back(
        "The system forbids placing memory on NUMA nodes, so it all lies beside the first thread; "
        "give a container --cap-add SYS_NICE.");
  }
}

}  // namespace

std::vector<std::string> measuring_warnings(int threads, const Topology& topology,
                                            const SystemFiles& files,
                                            const std::function<void()>& wait) {
  std::set<std::string> cpus;
  for (const LogicalCpu& cpu : topology.cpus) cpus.insert(fmt::format("cpu{}", cpu.id));
  std::vector<std::string> warnings;
  warn_of_system(topology, files, warnings);
  warn_of_governor(cpus, files, warnings);
  const Ticks before = ticks_of(cpus, files);
  wait ? wait() : std::this_thread::sleep_for(kLoadInterval);
  warn_of_load(before, ticks_of(cpus, files), cpus.size(), warnings);
  warn_of_threads(threads, topology, warnings);
  return warnings;
}

}  // namespace tb
