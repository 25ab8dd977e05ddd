#include "judge/findings/standing.h"

#include <algorithm>
#include <ranges>

#include "judge/retirement.h"

namespace tb {
namespace {

// For each contender that a chain of pairings links to `arm`, the product of the intervals' lower
// bounds along the shortest one, at the deepest levels that link them.
std::map<size_t, double> least_chained_ratios(const Contest& contest, size_t arm) {
  std::map<size_t, double> linked;
  for (const Level level : {Level::kModel, Level::kGemm, Level::kKernel}) {
    std::map<size_t, double> bounds = {{arm, 1}};
    std::vector<size_t> order = {arm};
    for (size_t next = 0; next < order.size(); ++next) {
      const size_t from = order[next];
      for (const auto& [to, meetings] : contest.meetings[from]) {
        const Pairing& pairing = deepest(meetings);
        if (pairing.level() >= level &&
            bounds.emplace(to, bounds[from] * pairing.ratio.low).second) {
          order.push_back(to);
        }
      }
    }
    linked.merge(bounds);
  }
  return linked;
}

// Of all the sources and compilers under the two ids, the latest pair that met; null if none did.
const Meetings* latest_meetings(const Contest& contest, const std::string& id,
                                const std::string& rival_id) {
  const Meetings* latest = nullptr;
  for (size_t arm = 0; arm < contest.contenders.size(); ++arm) {
    if (contest.contenders[arm].id != id) continue;
    for (const auto& [rival, meetings] : contest.meetings[arm]) {
      if (contest.contenders[rival].id != rival_id) continue;
      if (latest == nullptr || deepest(meetings).stored >= deepest(*latest).stored)
        latest = &meetings;
    }
  }
  return latest;
}

}  // namespace

const Pairing* setback_in(const Meetings& meetings) {
  for (const auto& [level, pairing] : std::views::reverse(meetings)) {
    // The kernel level only forecasts the deeper ones.
    if (level == Level::kKernel && meetings.size() > 1) break;
    if (pairing.ever_lost) return &pairing;
    if (pairing.verdict != Verdict::kInconclusive || pairing.ratio.value >= 1) break;
  }
  // One far-off ratio may be noise, but not if every level agrees.
  const bool always_slower = std::ranges::all_of(
      std::views::values(meetings),
      [](const Pairing& each) { return each.ratio.value < 1 / kClearlySlower; });
  return always_slower ? &deepest(meetings) : nullptr;
}

std::vector<std::vector<Lead>> leads_in(const Contest& contest, const std::vector<size_t>& rivals) {
  const double least_win = 1 + ScenarioInfo{}.minimum_effect;
  std::vector<std::vector<Lead>> leads(contest.contenders.size());
  for (const size_t rival : rivals) {
    const std::string& rival_id = contest.contenders[rival].id;
    const std::map<size_t, double> chained = least_chained_ratios(contest, rival);
    for (size_t arm = 0; arm < leads.size(); ++arm) {
      const std::string& id = contest.contenders[arm].id;
      if (id == rival_id) continue;
      if (const Meetings* meetings = latest_meetings(contest, id, rival_id)) {
        if (const Pairing* setback = setback_in(*meetings)) leads[arm].push_back({rival, setback});
      } else if (chained.contains(arm) && chained.at(arm) >= least_win) {
        leads[arm].push_back({rival});
      }
    }
  }
  return leads;
}

}  // namespace tb
