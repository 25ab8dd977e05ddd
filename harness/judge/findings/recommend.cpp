#include "judge/findings/recommend.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

namespace tb {
namespace {

std::vector<Support> evidence_for(const Contest& contest, size_t winner, Exactness least_exact) {
  std::vector<Support> evidence;
  evidence.reserve(contest.meetings[winner].size());
  for (const auto& [rival, meetings] : contest.meetings[winner]) {
    evidence.push_back({contender_name(contest, rival), deepest(meetings)});
  }
  std::ranges::sort(evidence, {}, [&](const Support& each) {
    const Contender& rival = contest.contenders[each.pairing.rival];
    return std::tuple(!rival.shippable || rival.info->exactness > least_exact,
                      -static_cast<int>(each.pairing.level()), each.pairing.ratio.value,
                      each.rival);
  });
  return evidence;
}

void add_alternative(Recommendation& result, const Contest& contest,
                     std::span<const Dispatched> order) {
  const std::optional<size_t> other = choose(contest, order, Exactness::kReordered).winner;
  if (other) result.best_not_requantized = contest.contenders[*other].id;
  result.notes.push_back("it is requantized: its activation scales are coarser than ggml's; " +
                         (other ? "the best that is not is " + result.best_not_requantized
                                : "among the others, nothing is settled"));
}

Recommendation recommendation_for(const ContestKey& key, const Contest& contest,
                                  std::span<const Dispatched> order, Exactness least_exact) {
  Choice choice = choose(contest, order, least_exact);
  Recommendation result{.key = key,
                        .dispatched = order.empty() ? "" : order.front().id,
                        .unsettled = std::move(choice.unsettled),
                        .notes = std::move(choice.notes)};
  if (choice.winner) {
    result.variant = contest.contenders[*choice.winner].id;
    result.info = *contest.contenders[*choice.winner].info;
    result.evidence = evidence_for(contest, *choice.winner, least_exact);
    result.level = result.evidence.front().pairing.level();
    if (result.info.exactness == Exactness::kRequantized) add_alternative(result, contest, order);
  }
  std::set<std::string> wrong;
  for (const auto& [id, hash] : contest.wrong) wrong.insert(id);
  if (!wrong.empty())
    result.notes.push_back(fmt::format("left out as wrong: {}", fmt::join(wrong, ", ")));
  return result;
}

// At `kernel` the weights come from a cache, and in an engine they never do.
void forget_kernel_level(Contest& contest) {
  for (auto& rivals : contest.meetings) {
    for (auto& [rival, by_level] : rivals) by_level.erase(Level::kKernel);
    std::erase_if(rivals, [](const auto& rival) { return rival.second.empty(); });
  }
}

}  // namespace

std::vector<Recommendation> recommend(std::span<const StoredRun> runs, const Query& query,
                                      bool only_exact, const Dispatcher& dispatcher) {
  std::vector<Recommendation> results;
  for (const auto& [key, contest] : contests_in(runs)) {
    if (query.accepts(key.machine) && query.accepts(key.format, key.phase)) {
      results.push_back(
          recommendation_for(key, contest, dispatcher(key.machine, key.format),
                             only_exact ? Exactness::kExact : Exactness::kRequantized));
    }
  }
  return results;
}

std::vector<const ArmInfo*> faster_in_both_phases(std::span<const StoredRun> runs,
                                                  const Dispatcher& dispatcher) {
  auto contests = contests_in(runs);
  for (auto& [key, contest] : contests) forget_kernel_level(contest);
  std::map<std::pair<MachineName, std::string>, const ArmInfo*> faster;
  for (const auto& [key, contest] : contests) {
    const std::vector<Dispatched> order = dispatcher(key.machine, key.format);
    const std::optional<size_t> winner = choose(contest, order, Exactness::kReordered).winner;
    if (!winner || contest.contenders[*winner].id == order.front().id) continue;
    ContestKey other_key = key;
    other_key.phase = key.phase == Phase::kDecode ? Phase::kPrefill : Phase::kDecode;
    const auto other = contests.find(other_key);
    if (other == contests.end()) continue;
    const std::vector<Contender>& there = other->second.contenders;
    const auto place_of = [&](const std::string& id) -> size_t {
      return std::ranges::find(there, id, &Contender::id) - there.begin();
    };
    const size_t challenger = place_of(contest.contenders[*winner].id);
    if (challenger < there.size() &&
        why_maybe_slower(other->second, challenger, place_of(order.front().id)).empty())
      faster.try_emplace({key.machine, key.format}, contest.contenders[*winner].info);
  }
  std::vector<const ArmInfo*> arms;
  arms.reserve(faster.size());
  for (const auto& [subject, arm] : faster) arms.push_back(arm);
  return arms;
}

}  // namespace tb
