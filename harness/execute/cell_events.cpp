#include "execute/cell_events.h"

#include <set>

#include "levels/roofs.h"
#include "machine/event_group.h"
#include "machine/events.h"

namespace tb {

std::vector<std::string> events_of(const Run& run, const Cell& cell) {
  std::vector<std::string> events = usual_events();
  // RAPL advances once a millisecond, which is a whole sample of the other levels.
  if (cell.workload.level() == Level::kModel) events.emplace_back(kEnergyEvent);
  std::ranges::copy(run.scenario(cell.scenario).events, std::back_inserter(events));
  return events;
}

std::map<std::string, std::string> try_events(const Run& run) {
  std::map<Team, std::set<std::string>> wanted;
  for (const Cell& cell : run.plan.cells) {
    if (cell.arms.empty()) continue;
    const std::vector<std::string> events = events_of(run, cell);
    wanted[{cell.workload.threads, cell.workload.placement}].insert(events.begin(), events.end());
  }
  const auto& known = run.machine.counters;
  std::map<std::string, std::string> reasons;
  for (const auto& [team, events] : wanted) {
    const ThreadPool pool(cpus_for(team.threads, team.placement));
    for (const std::string& event : events) {
      if (known.contains(event) && !known.at(event).available) continue;
      std::string reason = why_uncountable(event, pool.thread_ids());
      if (!reason.empty()) reasons.emplace(event, std::move(reason));
    }
  }
  return reasons;
}

}  // namespace tb
