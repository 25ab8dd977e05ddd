#include "plan/further_passes.h"

#include <algorithm>
#include <map>

#include "judge/rules.h"
#include "judge/targets.h"

namespace tb {
namespace {

// Further passes may take this share of the time that the planned ones took, or this long.
constexpr double kFurtherShare = 1.0 / 3;
constexpr double kLeastSeconds = 15;

bool is_undecided(const Evidence& evidence, int cell, int passes) {
  const Run& run = evidence.run();
  return std::ranges::any_of(evidence.uses(cell), [&](const Evidence::Use& use) {
    const Comparison& each = *use.comparison;
    if (!each.headline() || use.target != nullptr ||
        run.plan.cells[cell].arms[each.candidate].instance == Instance::kControl)
      return false;
    const std::vector<double> ratios = evidence.log_ratios(cell, each.baseline, each.candidate);
    if (std::ssize(ratios) < passes) return false;
    const std::optional<Ratio> ratio = ratio_over_passes(std::span(ratios).first(passes),
                                                         error_rate_after(passes, run.plan.passes));
    return ratio && verdict_for(*ratio, run.scenario(use.claim->scenario).minimum_effect) ==
                        Verdict::kInconclusive;
  });
}

double seconds_before(const Evidence& evidence, int cell, int pass) {
  double seconds = 0;
  for (const Visit* visit : evidence.visits(cell))
    seconds += visit->pass < pass ? visit->seconds : 0;
  return seconds;
}

}  // namespace

void allow_further_passes(Plan& plan) {
  for (const int claim : claims_without_target(plan)) {
    for (const Comparison& each : plan.claims[claim].comparisons) {
      if (each.headline() && each.timed())
        plan.cells[each.cell].most_passes = kLooks.back().planned_passes * plan.passes;
    }
  }
}

std::set<int> cells_in_further_pass(const Evidence& evidence, int pass) {
  const Plan& plan = evidence.run().plan;
  const auto* const look = std::ranges::find_if(
      kLooks, [&](const Look& each) { return pass < each.planned_passes * plan.passes; });
  if (look == kLooks.end()) return {};
  const int done = std::prev(look)->planned_passes * plan.passes;
  const int to_come = look->planned_passes * plan.passes - done;

  double planned = 0;
  double spent = 0;
  std::multimap<double, int> by_cost;
  for (int cell = 0; cell < std::ssize(plan.cells); ++cell) {
    const double so_far = seconds_before(evidence, cell, done);
    planned += seconds_before(evidence, cell, plan.passes);
    spent += so_far;
    const double cost = so_far / done * to_come;
    // Half the limit, because a cell that reaches it loses its verdict.
    if (pass < plan.cells[cell].most_passes && so_far + cost < plan.cells[cell].time_limit / 2 &&
        is_undecided(evidence, cell, done))
      by_cost.emplace(cost, cell);
  }
  const double allowed = planned + std::max(kFurtherShare * planned, kLeastSeconds);
  std::set<int> cells;
  for (const auto& [cost, cell] : by_cost) {
    spent += cost;
    if (spent <= allowed) cells.insert(cell);
  }
  return cells;
}

}  // namespace tb
