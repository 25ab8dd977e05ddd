// Events that the kernel puts on the PMU together or not at all.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "records/machine.h"
#include "support/descriptor.h"

namespace tb {

// Whether a thread that ran at all must have a count.
inline bool never_zero(const std::string& event) {
  return event == "cycles" || event == "instructions";
}

// Summed over the threads. A thread's times advance only while it is on a CPU.
struct GroupCounts {
  std::vector<uint64_t> values;  // in the order of the events
  uint64_t enabled_ns = 0;
  uint64_t running_ns = 0;

  [[nodiscard]] bool whole() const { return running_ns == enabled_ns; }
};

class EventGroup {
 public:
  // Opens the events on each thread, disabled. Throws Uncountable. On a hybrid CPU the threads
  // must be pinned to one core class.
  EventGroup(std::vector<std::string> events, const std::vector<int>& thread_ids);

  [[nodiscard]] const std::vector<std::string>& events() const { return events_; }

  void enable() const;
  void disable() const;

  // Threads are switched one after another, and meanwhile the others count their spinning: with
  // 96 of them, for about as long as a sample takes. This switches them on and off once more, with
  // nothing in between, and has `take` subtract that from the region before.
  void discount_switching();

  // What it counted since the last call.
  GroupCounts take();

 private:
  using Sums = std::vector<uint64_t>;  // over the threads, as the kernel lays them out

  // Empty if a thread has ended and left its group.
  [[nodiscard]] Sums read_sums() const;

  std::vector<std::string> events_;
  std::vector<Descriptor> descriptors_;
  std::vector<int> leaders_;  // one for each thread
  Sums taken_;                // at the last `take`, and what has been discounted since
};

// Tries the event, which may be "joules": the reason and the remedy, or nothing if it counts.
std::string why_uncountable(const std::string& event, const std::vector<int>& thread_ids);

// Whether the PMU really has room for all these events at once, tried on the calling thread.
// Opening them does not tell: the kernel's check ignores counters that are taken, as by its
// watchdog.
bool fit_together(const std::vector<std::string>& events);

}  // namespace tb
