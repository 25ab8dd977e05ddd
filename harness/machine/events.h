// From an event's name to what perf_event_open takes, and why that call may fail.
#pragma once

#include <cstdint>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

struct perf_event_attr;  // NOLINT(readability-identifier-naming): the kernel's

namespace tb {

// Says why an event cannot be counted, and what to do about it.
class Uncountable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// An entry of scenarios/defaults/events.toml.
struct EventSet {
  std::vector<std::string> pmus;                // as libpfm names them; none for the generic set
  std::vector<std::string> microarchitectures;  // instead, for a set of raw codes
  std::map<std::string, std::string> events;    // by the names under which runs store them
};

// The generic set comes first.
const std::vector<EventSet>& event_sets();

// The generic events, and in their place those of the microarchitecture or of libpfm's PMU.
std::map<std::string, std::string> events_for(const std::string& microarchitecture);

// The names that this CPU's set and the generic one have, cycles and instructions first.
std::vector<std::string> usual_events();

// What one of those names stands for on this CPU. Any other name stands for itself.
std::string native_event(const std::string& name);

// For counting in user mode. Throws Uncountable.
perf_event_attr encode_event(const std::string& name);

// One of the performance monitoring units of a hybrid CPU, which has one per core class.
struct CorePmu {
  uint32_t type = 0;
  std::vector<int> cpus;
};

// From a folder like /sys/bus/event_source/devices. Empty unless the CPU is hybrid.
std::vector<CorePmu> hybrid_pmus(const std::string& devices);

// On a hybrid CPU an event counts only on the cores of the PMU that it was opened for. This points
// it at the PMU of `cpus`. Throws Uncountable if they span several, or only another has the event.
void target_pmu(perf_event_attr& event, const std::vector<CorePmu>& pmus,
                const std::vector<int>& cpus);

// The reason and the remedy when perf_event_open fails with `error`.
std::string explain_open_failure(int error);

}  // namespace tb
