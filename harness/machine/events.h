// From an event's name to what perf_event_open takes.
#pragma once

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
  std::vector<std::string> pmus;              // as libpfm names them; none for the generic set
  std::map<std::string, std::string> events;  // by the names under which runs store them
};

// The generic set comes first.
const std::vector<EventSet>& event_sets();

// The names that this CPU's set and the generic one have, cycles and instructions first.
std::vector<std::string> usual_events();

// What one of those names stands for on this CPU. Any other name stands for itself.
std::string native_event(const std::string& name);

// For counting in user mode. Throws Uncountable.
perf_event_attr encode_event(const std::string& name);

}  // namespace tb
