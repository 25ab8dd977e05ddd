// Performance counters through libpfm4 and perf_event_open.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

namespace tb {

// Counts user-mode events on the given threads, between start() and stop() only.
class Counters {
 public:
  // Events are libpfm names, or the kernel's generic ones such as "cycles" and "instructions". One
  // that does not open is left out. On a hybrid CPU the threads must be pinned to one core class.
  Counters(const std::vector<std::string>& events, const std::vector<int>& thread_ids);
  ~Counters();
  Counters(const Counters&) = delete;
  Counters& operator=(const Counters&) = delete;

  void start();

  // Each open event's count since start(), summed over the threads. An event that did not count
  // for the whole time is not scaled up: it is closed, and becomes unavailable.
  std::map<std::string, double> stop();

  // For each event that is left out: the reason and the remedy.
  [[nodiscard]] const std::map<std::string, std::string>& unavailable() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

// Tries the event, which may be "joules": the reason and the remedy, or nothing if it counts.
std::string why_uncountable(const std::string& event, const std::vector<int>& thread_ids);

}  // namespace tb
