#include "machine/counters.h"

#include <stdexcept>

#include "machine/energy.h"
#include "machine/event_group.h"
#include "machine/events.h"

namespace tb {

struct Counters::State {
  std::map<std::string, EventGroup> open;  // each event is a group of its own
  std::map<std::string, std::string> unavailable;
};

Counters::Counters(const std::vector<std::string>& events, const std::vector<int>& thread_ids)
    : state_(std::make_unique<State>()) {
  if (thread_ids.empty()) throw std::invalid_argument("counters need a thread");
  for (const std::string& name : events) {
    try {
      state_->open.emplace(name, EventGroup({name}, thread_ids));
    } catch (const Uncountable& why) {
      state_->unavailable[name] = why.what();
    }
  }
}

Counters::~Counters() = default;

void Counters::start() {
  for (const auto& [name, group] : state_->open) group.enable();
}

std::map<std::string, double> Counters::stop() {
  for (const auto& [name, group] : state_->open) group.disable();
  std::map<std::string, double> counts;
  for (auto& [name, group] : state_->open) {
    const GroupCounts counted = group.take();
    if (!counted.whole()) {
      state_->unavailable[name] = kSharedCounter;
    } else if (counted.values.front() == 0 && never_zero(name)) {
      state_->unavailable[name] = kDeadCounter;
    } else {
      counts.emplace(name, counted.values.front());
    }
  }
  for (const auto& [name, why] : state_->unavailable) state_->open.erase(name);
  return counts;
}

const std::map<std::string, std::string>& Counters::unavailable() const {
  return state_->unavailable;
}

std::string why_uncountable(const std::string& event, const std::vector<int>& thread_ids) {
  if (event == kEnergyEvent) return Energy().unavailable();
  Counters counters({event}, thread_ids);
  counters.start();
  return counters.stop().empty() ? counters.unavailable().at(event) : "";
}

}  // namespace tb
