#include "machine/event_group.h"

#include <perfmon/pfmlib_perf_event.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "machine/affinity.h"
#include "machine/energy.h"
#include "machine/events.h"
#include "support/error.h"

namespace tb {
namespace {

// A group reads as the number of its events, the times enabled and running, and the values.
constexpr size_t kHeaderWords = 3;

void select_pmu(perf_event_attr& attributes, const std::vector<int>& thread_ids) {
  static const std::vector<CorePmu> pmus = hybrid_pmus("/sys/bus/event_source/devices");
  if (pmus.empty()) return;
  std::vector<int> cpus;
  for (const int thread : thread_ids) {
    std::ranges::copy(current_affinity(thread), std::back_inserter(cpus));
  }
  target_pmu(attributes, pmus, cpus);
}

// Every event of every group, thread and arm takes a descriptor.
void allow_many_descriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

// Switches the events on and off at once. Throws Uncountable.
GroupCounts try_events(const std::vector<std::string>& events, const std::vector<int>& thread_ids) {
  EventGroup group(events, thread_ids);
  group.enable();
  group.disable();
  return group.take();
}

}  // namespace

EventGroup::EventGroup(std::vector<std::string> events, const std::vector<int>& thread_ids)
    : events_(std::move(events)),
      leaders_(thread_ids.size(), -1),
      taken_(kHeaderWords + events_.size()) {
  allow_many_descriptors();
  for (const std::string& name : events_) {
    perf_event_attr attributes = encode_event(name);
    select_pmu(attributes, thread_ids);
    attributes.read_format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    for (size_t i = 0; i < thread_ids.size(); ++i) {
      int& leader = leaders_[i];
      attributes.disabled = leader < 0 ? 1 : 0;  // the others count whenever their leader does
      const int opened =
          perf_event_open(&attributes, thread_ids[i], -1, leader, PERF_FLAG_FD_CLOEXEC);
      if (opened < 0) throw Uncountable(explain_open_failure(errno));
      descriptors_.emplace_back(opened);
      if (leader < 0) leader = opened;
    }
  }
}

// The first thread is usually the caller. It starts last and stops first, so that it counts none
// of these calls.
void EventGroup::enable() const {
  for (size_t i = leaders_.size(); i-- > 0;) ioctl(leaders_[i], PERF_EVENT_IOC_ENABLE, 0);
}

void EventGroup::disable() const {
  for (const int leader : leaders_) ioctl(leader, PERF_EVENT_IOC_DISABLE, 0);
}

EventGroup::Sums EventGroup::read_sums() const {
  Sums sums(taken_.size());
  Sums words(taken_.size());
  const size_t bytes = words.size() * sizeof(uint64_t);
  for (const int leader : leaders_) {
    const ssize_t got = read(leader, words.data(), bytes);
    if (got < 0) throw_system_error("cannot read a counter");
    if (std::cmp_not_equal(got, bytes)) return {};
    std::ranges::transform(sums, words, sums.begin(), std::plus());
  }
  return sums;
}

void EventGroup::discount_switching() {
  if (leaders_.size() < 2) return;
  const Sums before = read_sums();
  enable();
  disable();
  const Sums after = read_sums();
  // Twice: the region counted as much, and the empty one has now been counted too.
  for (size_t i = 0; i < std::min(before.size(), after.size()); ++i)
    taken_[i] += 2 * (after[i] - before[i]);
}

// By difference, because a reset would clear the values and leave the times.
GroupCounts EventGroup::take() {
  Sums sums = read_sums();
  if (sums.empty()) return {std::vector<uint64_t>(events_.size()), 1, 0};
  Sums counts(sums.size());
  for (size_t i = 0; i < sums.size(); ++i) counts[i] = sums[i] - std::min(sums[i], taken_[i]);
  taken_ = std::move(sums);
  return {{counts.begin() + kHeaderWords, counts.end()}, counts[1], counts[2]};
}

std::string why_uncountable(const std::string& event, const std::vector<int>& thread_ids) {
  if (event == kEnergyEvent) return Energy().unavailable();
  try {
    const GroupCounts counts = try_events({event}, thread_ids);
    if (!counts.whole()) return kSharedCounter;
    return counts.values.front() == 0 && never_zero(event) ? kDeadCounter : "";
  } catch (const Uncountable& why) {
    return why.what();
  }
}

bool fit_together(const std::vector<std::string>& events) {
  try {
    const GroupCounts counts = try_events(events, {gettid()});
    return counts.whole() && counts.running_ns > 0;
  } catch (const Uncountable&) {
    return false;
  }
}

}  // namespace tb
