#include "plan/targets.h"

#include <algorithm>
#include <climits>
#include <map>
#include <set>

namespace tb {
namespace {

// Calls `take` with each claim of each target, and each of its comparisons.
template <class Take>
void for_each_rival(const Plan& plan, const Take& take) {
  for (const Target& target : plan.targets) {
    for (const int claim : target.claims) {
      for (const Comparison& each : plan.claims[claim].comparisons)
        take(target, plan.claims[claim], each);
    }
  }
}

// Two instances of one arm would be handed one and the same engine.
bool can_share(const Cell& cell) {
  return cell.workload.level() != Level::kKernel &&
         std::ranges::count(cell.arms, Instance::kTwin, &CellArm::instance) == 0;
}

}  // namespace

void group_cells(Plan& plan) {
  // By what decides their weights and threads, and then by their whole workload.
  std::map<Workload, std::map<Workload, std::set<int>>> groups;
  for_each_rival(plan,
                 [&](const Target& /*target*/, const Claim& /*claim*/, const Comparison& each) {
                   if (!each.timed() || !can_share(plan.cells[each.cell])) return;
                   Workload weights = plan.workload(each);
                   weights.phase = Phase::kDecode;
                   weights.tokens = 1;
                   groups[weights][plan.workload(each)].insert(each.cell);
                 });
  for (const auto& [weights, workloads] : groups) {
    int group = INT_MAX;
    for (const auto& [workload, cells] : workloads) group = std::min(group, *cells.begin());
    for (const auto& [workload, cells] : workloads) {
      // Two cells of one workload were set apart because their arms do not fit in memory together.
      if (workloads.size() > 1 && cells.size() == 1) plan.cells[*cells.begin()].group = group;
    }
  }
}

void keep_groups_together(std::vector<int>& order, const Plan& plan) {
  std::map<int, int> group_places;
  std::map<int, std::pair<int, int>> places;  // by cell: its group's, and its own
  for (int place = 0; place < std::ssize(order); ++place) {
    const int group = plan.cells[order[place]].group;
    places[order[place]] = {group < 0 ? place : group_places.emplace(group, place).first->second,
                            place};
  }
  // Other nodes cost the arena its pages.
  std::ranges::sort(order, {},
                    [&](int cell) { return std::tie(plan.cells[cell].nodes, places.at(cell)); });
}

void shorten_sweeps(Plan& plan, int passes) {
  if (passes >= plan.passes) return;
  std::set<const Comparison*> sweeps;
  for_each_rival(plan,
                 [&](const Target& /*target*/, const Claim& /*claim*/, const Comparison& each) {
                   if (!each.headline()) sweeps.insert(&each);
                 });
  for (Cell& cell : plan.cells) cell.passes = passes;
  for (const std::vector<Claim>* claims : {&plan.claims, &plan.controls}) {
    for (const Claim& claim : *claims) {
      for (const Comparison& each : claim.comparisons) {
        if (!sweeps.contains(&each)) plan.cells[each.cell].passes = 0;
      }
    }
  }
}

std::vector<std::vector<std::string>> rivals_by_cell(const Plan& plan) {
  std::vector<std::vector<std::string>> rivals(plan.cells.size());
  for_each_rival(plan, [&](const Target& /*target*/, const Claim& claim, const Comparison& each) {
    if (each.timed()) rivals[each.cell].push_back(claim.baseline);
  });
  return rivals;
}

bool needs_dram_roof(const Plan& plan, int cell) {
  bool needed = false;
  for_each_rival(plan, [&](const Target& target, const Claim& /*claim*/, const Comparison& each) {
    needed = needed || (each.cell == cell && target.goal.roof_fraction);
  });
  return needed && plan.cells[cell].workload.regime == Regime::kDram;
}

}  // namespace tb
