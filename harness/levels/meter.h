// Counts events in the timed regions of one arm.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "machine/counters.h"

namespace tb {

struct Readings {
  std::map<std::string, double> per_call;
  std::map<std::string, std::array<double, 2>> times;  // nanoseconds enabled, and running
};

class Meter {
 public:
  Meter(const std::vector<std::string>& events, const std::vector<int>& thread_ids)
      : counters_(events, thread_ids) {}

  void start() { counters_.start(); }

  void stop() {
    for (const auto& [event, count] : counters_.stop()) totals_[event] += count;
  }

  // The regions since the last sample's end together made this many calls.
  void end_sample(int64_t calls) { calls_ += calls; }

  // The samples so far, after which they start again.
  Readings take() {
    Readings readings{std::exchange(totals_, {})};
    for (auto& [event, count] : readings.per_call) count /= static_cast<double>(calls_);
    calls_ = 0;
    return readings;
  }

 private:
  Counters counters_;
  std::map<std::string, double> totals_;
  int64_t calls_ = 0;
};

}  // namespace tb
