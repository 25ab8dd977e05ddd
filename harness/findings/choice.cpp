#include "findings/choice.h"

#include <algorithm>
#include <functional>
#include <set>

#include "findings/arm_names.h"
#include "variants/tiers.h"

namespace tb {
namespace {

using Field = std::set<size_t>;  // of entrants
using Reach = std::map<size_t, Field>;
using Outranks = std::function<bool(size_t, size_t)>;

constexpr Level kDeepestFirst[] = {Level::kModel, Level::kGemm, Level::kKernel};

const Pairing* pairing_of(const Contest& contest, size_t arm, size_t rival) {
  const auto found = contest.pairings[arm].find(rival);
  return found == contest.pairings[arm].end() ? nullptr : &found->second;
}

// All that a chain of accepted pairings leads to. It holds `start` only by way of a cycle.
Field reached_from(const Contest& contest, size_t start,
                   const std::function<bool(const Pairing&)>& follows) {
  Field reached;
  for (std::vector<size_t> waiting = {start}; !waiting.empty();) {
    const size_t arm = waiting.back();
    waiting.pop_back();
    for (const auto& [rival, pairing] : contest.pairings[arm]) {
      if (follows(pairing) && reached.insert(rival).second) waiting.push_back(rival);
    }
  }
  return reached;
}

// Whom each arm beats, directly or through others, at `level` or deeper.
Reach beaten_by(const Contest& contest, const Field& field, Level level) {
  Reach beaten;
  for (const size_t arm : field) {
    beaten[arm] = reached_from(contest, arm, [&](const Pairing& pairing) {
      return pairing.verdict == Verdict::kWin && pairing.level() >= level;
    });
  }
  return beaten;
}

Outranks outside_a_cycle(const Reach& beaten) {
  return [&beaten](size_t arm, size_t rival) {
    return beaten.at(arm).contains(rival) && !beaten.at(rival).contains(arm);
  };
}

// Those whom no other outranks; all of them, if that would leave none.
Field unsurpassed(const Field& field, const Outranks& outranks) {
  Field kept = field;
  std::erase_if(kept, [&](size_t rival) {
    return std::ranges::any_of(field,
                               [&](size_t arm) { return arm != rival && outranks(arm, rival); });
  });
  return kept.empty() ? field : kept;
}

// The less a kernel asks of a CPU and of the code around it, the earlier.
auto simplicity(const Contest& contest, size_t arm) {
  const Entrant& entrant = contest.entrants[arm];
  const ArmInfo& info = *entrant.info;
  const auto tier = std::ranges::find(all_tiers(), info.tier, &Tier::name) - all_tiers().begin();
  return std::tuple(info.features.size(), tier, info.exactness, info.layout != "plain",
                    kernel_of(entrant.id) != "dot", !entrant.was_baseline, entrant.id.size(),
                    entrant.id, arm);
}

// For each rival that a chain of pairings links to `arm`, the product of the intervals' lower
// bounds along the shortest one, at the deepest levels that link them.
std::map<size_t, double> least_chained_ratios(const Contest& contest, size_t arm) {
  std::map<size_t, double> deepest;
  for (const Level level : kDeepestFirst) {
    std::map<size_t, double> bounds = {{arm, 1}};
    std::vector<size_t> order = {arm};
    for (size_t next = 0; next < order.size(); ++next) {
      const size_t from = order[next];
      for (const auto& [to, pairing] : contest.pairings[from]) {
        if (pairing.level() >= level &&
            bounds.emplace(to, bounds[from] * pairing.ratio.low).second) {
          order.push_back(to);
        }
      }
    }
    deepest.merge(bounds);
  }
  return deepest;
}

Field compared_at(const Contest& contest, const Field& field, Level level) {
  Field compared;
  for (const size_t arm : field) {
    if (compared.contains(arm)) continue;
    // Pairings go both ways, so one search serves all that it links.
    Field linked =
        reached_from(contest, arm, [&](const Pairing& each) { return each.level() >= level; });
    linked.insert(arm);
    std::erase_if(linked, [&](size_t each) { return !field.contains(each); });
    if (linked.size() > 1) compared.merge(linked);
  }
  return compared;
}

// The deepest level that compares arms of the field, and those arms.
std::pair<Level, Field> deepest_contenders(const Contest& contest, const Field& field) {
  for (const Level level : kDeepestFirst) {
    Field compared = compared_at(contest, field, level);
    if (!compared.empty()) return {level, std::move(compared)};
  }
  // Each met only arms that are not in question.
  std::map<Level, Field> by_level;
  for (const size_t arm : field) {
    for (const auto& [rival, pairing] : contest.pairings[arm])
      by_level[pairing.level()].insert(arm);
  }
  return *by_level.rbegin();
}

size_t best_of(const Contest& contest, Field field, Level level, const Reach& beaten) {
  const auto simpler = [&](size_t arm, size_t rival) {
    return simplicity(contest, arm) < simplicity(contest, rival);
  };
  const auto met_here = [&](size_t arm, size_t rival) {
    const Pairing* pairing = pairing_of(contest, arm, rival);
    return pairing != nullptr && pairing->level() >= level;
  };
  field = unsurpassed(field, outside_a_cycle(beaten));
  field = unsurpassed(
      field, [&](size_t arm, size_t rival) { return met_here(arm, rival) && simpler(arm, rival); });
  // Those that remain never met at this level.
  const double least_win = 1 + ScenarioInfo{}.minimum_effect;
  Reach chained_wins;
  for (const size_t arm : field) {
    for (const auto& [rival, ratio] : least_chained_ratios(contest, arm)) {
      if (ratio >= least_win) chained_wins[arm].insert(rival);
    }
  }
  field = unsurpassed(field, [&](size_t arm, size_t rival) {
    const Pairing* shallower = pairing_of(contest, arm, rival);
    if (shallower == nullptr) return chained_wins[arm].contains(rival);
    return shallower->verdict == Verdict::kWin ||
           (shallower->verdict != Verdict::kLoss && simpler(arm, rival));
  });
  return std::ranges::min(field, simpler);
}

std::vector<size_t> unsettled_rivals(const Contest& contest, Field field, const Choice& choice,
                                     const Field& beaten) {
  const Field settled = reached_from(contest, choice.winner, [&](const Pairing& pairing) {
    return pairing.verdict != Verdict::kLoss;
  });
  Field challengers;
  for (const auto& [rival, pairing] : contest.pairings[choice.winner]) {
    if (pairing.verdict == Verdict::kLoss && field.contains(rival) && !beaten.contains(rival)) {
      challengers.insert(rival);
    }
  }
  std::erase_if(field, [&](size_t arm) {
    return arm == choice.winner || (settled.contains(arm) && !challengers.contains(arm));
  });
  const Reach among_them = beaten_by(contest, field, Level::kKernel);
  field = unsurpassed(field, outside_a_cycle(among_them));
  return {field.begin(), field.end()};
}

}  // namespace

std::optional<Choice> choose(const Contest& contest, Exactness least_exact) {
  Field field;
  for (size_t arm = 0; arm < contest.entrants.size(); ++arm) {
    const Entrant& entrant = contest.entrants[arm];
    if (entrant.shippable && entrant.info->exactness <= least_exact &&
        !contest.pairings[arm].empty()) {
      field.insert(arm);
    }
  }
  if (field.empty()) return {};
  const auto [level, contenders] = deepest_contenders(contest, field);
  const Reach beaten = beaten_by(contest, contenders, level);
  Choice choice{best_of(contest, contenders, level, beaten), level};
  choice.in_cycle = beaten.at(choice.winner).contains(choice.winner);
  choice.unsettled = unsettled_rivals(contest, field, choice, beaten.at(choice.winner));
  return choice;
}

}  // namespace tb
