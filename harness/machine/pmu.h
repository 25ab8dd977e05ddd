// The kernel's performance monitoring units: which one counts where, and why one may not open.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace tb {

// One of the performance monitoring units of a hybrid CPU, which has one per core class.
struct CorePmu {
  uint32_t type = 0;
  std::vector<int> cpus;
};

// From a folder like /sys/bus/event_source/devices. Empty unless the CPU is hybrid.
std::vector<CorePmu> hybrid_pmus(const std::string& devices);

// The type of the one PMU that covers all of `cpus`; nothing if they span several.
std::optional<uint32_t> pmu_covering(const std::vector<CorePmu>& pmus,
                                     const std::vector<int>& cpus);

struct EventCode {
  uint32_t type = 0;
  uint64_t config = 0;
  bool operator==(const EventCode&) const = default;
};

// On a hybrid CPU an event counts only on the cores of the PMU that it was opened for. This is the
// event for the PMU of `cpus`. Throws Uncountable if they span several, or it is another's own.
EventCode code_for_cpus(EventCode code, const std::vector<CorePmu>& pmus,
                        const std::vector<int>& cpus);

// The reason and the remedy when perf_event_open fails with `error`.
std::string explain_open_failure(int error);

}  // namespace tb
