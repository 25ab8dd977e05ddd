// Counts events in the timed regions of one arm.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "machine/energy.h"
#include "machine/event_group.h"

namespace tb {

struct Readings {
  // An event is left out unless it counted through the whole of some sample.
  std::map<std::string, double> per_call;
  // Nanoseconds enabled, and running, per call and summed over the threads, for every event that
  // opened. Both are 0 if its turn never came.
  std::map<std::string, std::array<double, 2>> times;
};

struct MeterOptions {
  std::vector<std::string> anchors = {"cycles", "instructions"};  // in every group, if asked for
  size_t most_per_group = SIZE_MAX;                               // beside the anchors
  std::filesystem::path powercap = kPowercapFolder;
  std::function<void(bool starting)> on_edge;  // told of each region's start and stop
};

// Nothing is multiplexed or scaled up. The events are dealt, in their order, into groups that fit
// the PMU, and each sample counts the next group.
class Meter {
 public:
  // Events that do not open are left out.
  Meter(const std::vector<std::string>& events, const std::vector<int>& thread_ids,
        MeterOptions options = {});

  void start();
  void stop();

  // The regions since the last sample's end together made this many calls.
  void end_sample(int64_t calls);

  // The samples so far, after which they start again from the first group.
  Readings take();

  // The samples that it takes to count every event.
  [[nodiscard]] size_t group_count() const { return groups_.size(); }

 private:
  struct Tally {
    double count = 0;
    double counted_calls = 0;
    double enabled_ns = 0;
    double running_ns = 0;
    double enabled_calls = 0;
  };

  void tally_group(double calls);
  [[nodiscard]] EventGroup& current() { return groups_[samples_ % groups_.size()]; }

  MeterOptions options_;
  std::vector<EventGroup> groups_;
  size_t samples_ = 0;
  std::map<std::string, Tally> tallies_;
  std::optional<Energy> energy_;
  double sample_joules_ = 0;  // NaN once a region could not be read
};

// The events in the order for one pass of several. A pass with few samples reaches only the first
// groups, so each pass starts further along.
std::vector<std::string> events_for_pass(std::vector<std::string> events, int pass, int passes);

}  // namespace tb
