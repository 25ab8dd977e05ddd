#include "campaign/cell_groups.h"

#include <algorithm>
#include <map>
#include <set>

namespace tb {
namespace {

// What decides a cell's weights and threads.
Workload ground_of(Workload w) {
  w.phase = Phase::kDecode;
  w.tokens = 1;
  return w;
}

// Twins would be handed one and the same engine.
bool can_share(const Cell& cell) {
  return cell.workload.level != Level::kKernel &&
         std::ranges::count(cell.arms, Seat::kTwin, &CellArm::seat) == 0;
}

}  // namespace

void group_cells(Plan& plan) {
  std::set<int> cells;
  for (const Claim& claim : plan.claims) {
    for (const Comparison& each : claim.comparisons) {
      if (claim.target && each.timed() && can_share(plan.cells[each.cell])) cells.insert(each.cell);
    }
  }
  struct Ground {
    int first_cell;
    std::map<Workload, std::vector<int>> cells;
  };
  std::map<Workload, Ground> grounds;
  for (const int index : cells) {
    const Workload& w = plan.cells[index].workload;
    grounds.try_emplace(ground_of(w), Ground{index}).first->second.cells[w].push_back(index);
  }
  for (const auto& [key, ground] : grounds) {
    for (const auto& [workload, alike] : ground.cells) {
      // Two cells of one workload were set apart because their arms do not fit in memory together.
      if (ground.cells.size() > 1 && alike.size() == 1)
        plan.cells[alike.front()].group = ground.first_cell;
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
  std::ranges::sort(order, {}, [&](int cell) { return places.at(cell); });
}

Bench& Benches::for_cell(const Cell& cell) {
  if (bench_ != nullptr && cell.group >= 0 && cell.group == group_) return *bench_;
  bench_.reset();
  arena_.reset();
  bench_ =
      std::make_unique<Bench>(cpus_for(cell.workload.threads, cell.workload.placement), arena_);
  bench_->serves_several_cells = cell.group >= 0;
  group_ = cell.group;
  return *bench_;
}

double roof_beside(const Plan& plan, int cell, Bench& bench) {
  const bool wanted = std::ranges::any_of(plan.claims, [&](const Claim& claim) {
    return claim.target && claim.target->roof_fraction &&
           std::ranges::count(claim.comparisons, cell, &Comparison::cell) > 0;
  });
  if (!wanted || plan.cells[cell].workload.regime != Regime::kDram) return 0;
  return measure_dram_gb_s(plan.dram_bytes, bench.pool, bench.arena);
}

}  // namespace tb
