#include "findings/recommend.h"

#include <fmt/format.h>

#include <algorithm>

#include "findings/choice.h"

namespace tb {
namespace {

// With what sets it apart from a namesake.
std::string entrant_name(const Contest& contest, size_t arm) {
  const Entrant& entrant = contest.entrants[arm];
  if (entrant.outdated) return entrant.id + " (an earlier source)";
  const auto namesakes = std::ranges::count_if(contest.entrants, [&](const Entrant& each) {
    return each.id == entrant.id && !each.outdated;
  });
  return namesakes > 1 ? fmt::format("{} ({})", entrant.id, entrant.info->compiler) : entrant.id;
}

std::vector<Support> evidence_for(const Contest& contest, size_t winner, Exactness least_exact) {
  std::vector<Support> evidence;
  evidence.reserve(contest.pairings[winner].size());
  for (const auto& [rival, pairing] : contest.pairings[winner]) {
    evidence.push_back({entrant_name(contest, rival), pairing});
  }
  std::ranges::sort(evidence, {}, [&](const Support& each) {
    const Entrant& rival = contest.entrants[each.pairing.rival];
    return std::tuple(!rival.shippable || rival.info->exactness > least_exact,
                      -static_cast<int>(each.pairing.level()), each.pairing.ratio.value,
                      each.rival);
  });
  return evidence;
}

std::string unsettled_note(const Contest& contest, const Choice& choice, size_t rival) {
  const std::string name = entrant_name(contest, rival);
  const auto met = contest.pairings[rival].find(choice.winner);
  if (met == contest.pairings[rival].end()) return "it was never paired with " + name;
  const Pairing& pairing = met->second;
  if (pairing.level() >= choice.level) {
    return fmt::format("{} beats it at {}, but not every other arm", name,
                       name_of(pairing.level()));
  }
  return fmt::format("{} beats it at {} ({:.2f}x), but they were not paired at {}", name,
                     name_of(pairing.level()), pairing.ratio.value, name_of(choice.level));
}

void add_doubts(Recommendation& result, const Contest& contest, const Choice& choice) {
  if (choice.in_cycle) {
    result.notes.push_back(fmt::format("the wins at {} form a cycle, and this is its simplest arm",
                                       name_of(choice.level)));
  }
  for (const size_t rival : choice.unsettled) {
    result.unsettled.push_back(entrant_name(contest, rival));
    result.notes.push_back(unsettled_note(contest, choice, rival));
  }
  for (const Support& each : result.evidence) {
    if (!each.pairing.disputed || each.pairing.level() < choice.level) continue;
    result.notes.push_back(
        fmt::format("cells at {} disagree about {}; the latest that was decided counts",
                    name_of(each.pairing.level()), each.rival));
  }
}

void add_alternative(Recommendation& result, const Contest& contest) {
  const std::optional<Choice> other = choose(contest, Exactness::kReordered);
  if (other) result.best_not_requantized = contest.entrants[other->winner].id;
  result.notes.push_back("it is requantized: its activation scales are coarser than ggml's; " +
                         (other ? "the best that is not is " + result.best_not_requantized
                                : "no other arm was paired"));
}

Recommendation recommendation_for(const ContestKey& key, const Contest& contest, bool only_exact) {
  const Exactness least_exact = only_exact ? Exactness::kExact : Exactness::kRequantized;
  Recommendation result{.key = key};
  if (const std::optional<Choice> choice = choose(contest, least_exact)) {
    result.variant = contest.entrants[choice->winner].id;
    result.info = *contest.entrants[choice->winner].info;
    result.level = choice->level;
    result.evidence = evidence_for(contest, choice->winner, least_exact);
    if (result.info.exactness == Exactness::kRequantized) add_alternative(result, contest);
    add_doubts(result, contest, *choice);
  } else {
    result.notes.push_back(fmt::format("no {}arm that could ship has been paired with another",
                                       only_exact ? "exact " : ""));
  }
  if (!contest.wrong.empty()) {
    result.notes.push_back(fmt::format("left out as wrong: {}", fmt::join(contest.wrong, ", ")));
  }
  return result;
}

}  // namespace

std::vector<Recommendation> recommend(std::span<const StoredRun> runs, const Query& query,
                                      bool only_exact) {
  std::vector<Recommendation> results;
  for (const auto& [key, contest] : contests_in(runs)) {
    if (query.accepts(key.machine) && query.accepts(key.format, key.phase)) {
      results.push_back(recommendation_for(key, contest, only_exact));
    }
  }
  return results;
}

}  // namespace tb
