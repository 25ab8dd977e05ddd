#include "levels/meter.h"

#include <algorithm>
#include <cmath>

#include "machine/events.h"

namespace tb {
namespace {

using EventNames = std::vector<std::string>;

bool is_among(const EventNames& events, const std::string& event) {
  return std::ranges::count(events, event) > 0;
}

std::optional<EventGroup> try_to_open(const EventNames& events, const std::vector<int>& threads) {
  try {
    return EventGroup(events, threads);
  } catch (const Uncountable&) {
    return {};
  }
}

std::vector<EventNames> deal_into_groups(const EventNames& anchors, const EventNames& others,
                                         size_t most_per_group) {
  std::vector<EventNames> groups = {anchors};
  for (const std::string& event : others) {
    const size_t dealt = groups.back().size() - anchors.size();
    groups.back().push_back(event);
    if (dealt == 0 || (dealt < most_per_group && fit_together(groups.back()))) continue;
    groups.back().pop_back();
    groups.emplace_back(anchors).push_back(event);
  }
  return groups;
}

}  // namespace

Meter::Meter(const std::vector<std::string>& events, const std::vector<int>& thread_ids,
             MeterOptions options)
    : options_(std::move(options)) {
  if (is_among(events, kEnergyEvent) && !energy_.emplace(options_.powercap).unavailable().empty())
    energy_.reset();

  EventNames anchors;
  EventNames others;
  for (const std::string& event : events) {
    EventNames& kind = is_among(options_.anchors, event) ? anchors : others;
    if (event != kEnergyEvent && !is_among(kind, event) && try_to_open({event}, thread_ids))
      kind.push_back(event);
  }
  if (anchors.empty() && others.empty()) return;
  for (const EventNames& names : deal_into_groups(anchors, others, options_.most_per_group)) {
    if (auto group = try_to_open(names, thread_ids)) {
      groups_.push_back(std::move(*group));
    } else if (auto alone = try_to_open({names.back()}, thread_ids)) {
      groups_.push_back(std::move(*alone));  // an event of another PMU cannot join the anchors
    }
  }
}

void Meter::start() {
  if (options_.on_edge) options_.on_edge(true);
  if (energy_) energy_->start();
  if (!groups_.empty()) current().enable();
}

void Meter::stop() {
  if (!groups_.empty()) current().disable();
  if (energy_) sample_joules_ += energy_->stop().value_or(NAN);
  if (!groups_.empty()) current().discount_switching();
  if (options_.on_edge) options_.on_edge(false);
}

void Meter::tally_group(double calls) {
  const GroupCounts counts = current().take();
  for (size_t i = 0; i < counts.values.size(); ++i) {
    Tally& tally = tallies_[current().events()[i]];
    tally.enabled_ns += static_cast<double>(counts.enabled_ns);
    tally.running_ns += static_cast<double>(counts.running_ns);
    tally.enabled_calls += calls;
    if (!counts.whole() || counts.running_ns == 0) continue;
    tally.count += static_cast<double>(counts.values[i]);
    tally.counted_calls += calls;
  }
}

void Meter::end_sample(int64_t calls) {
  if (!groups_.empty()) tally_group(static_cast<double>(calls));
  const double joules = std::exchange(sample_joules_, 0);
  if (energy_ && !std::isnan(joules)) {
    tallies_[kEnergyEvent].count += joules;
    tallies_[kEnergyEvent].counted_calls += static_cast<double>(calls);
  }
  ++samples_;
}

Readings Meter::take() {
  Readings readings;
  for (EventGroup& group : groups_) {
    group.take();  // drops the regions that belong to no sample
    for (const std::string& event : group.events()) readings.times[event] = {};
  }
  for (const auto& [event, tally] : std::exchange(tallies_, {})) {
    const bool dead = tally.count == 0 && (never_zero(event) || event == kEnergyEvent);
    if (tally.counted_calls > 0 && !dead)
      readings.per_call[event] = tally.count / tally.counted_calls;
    if (tally.enabled_calls > 0) {
      readings.times[event] = {tally.enabled_ns / tally.enabled_calls,
                               tally.running_ns / tally.enabled_calls};
    }
  }
  samples_ = 0;
  sample_joules_ = 0;
  return readings;
}

std::vector<std::string> events_for_pass(std::vector<std::string> events, int pass, int passes) {
  std::ranges::rotate(events, events.begin() + std::ssize(events) * pass / passes);
  return events;
}

}  // namespace tb
