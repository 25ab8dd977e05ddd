#include "plan/steps.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <set>

#include "judge/evidence.h"
#include "judge/roofline.h"
#include "plan/further_passes.h"
#include "plan/targets.h"
#include "records/limits.h"
#include "support/random.h"

namespace tb {
namespace {

constexpr double kRoofSeconds = 0.5;
constexpr double kLikwidSeconds = 2;  // likwid-perfctr's start, and the calls that it counts

// The cells that can still give a verdict: those with a claim of which neither arm is wrong, and
// those with the control of such a claim's level.
std::set<int> live_cells(const Evidence& evidence) {
  const Plan& plan = evidence.run().plan;
  const auto is_live = [&](const Comparison& c) {
    return c.timed() && std::ranges::none_of(std::array{-1, c.baseline, c.candidate}, [&](int arm) {
             return evidence.failure(c.cell, arm) != nullptr;
           });
  };
  std::set<int> cells;
  std::set<std::pair<std::string, Level>> levels;  // with their scenarios
  for (const Claim& claim : plan.claims) {
    for (const Comparison& each : claim.comparisons) {
      if (!is_live(each)) continue;
      cells.insert(each.cell);
      levels.emplace(claim.scenario, plan.workload(each).level());
    }
  }
  for (const Claim& control : plan.controls) {
    const Comparison& each = control.comparisons.front();
    if (is_live(each) && levels.contains({control.scenario, plan.workload(each).level()}))
      cells.insert(each.cell);
  }
  return cells;
}

}  // namespace

std::vector<Step> pending_steps(const Run& run, int stage) {
  const Evidence evidence(run);
  const std::set<int> live = live_cells(evidence);
  const bool timing = stage < run.plan.most_passes();
  const bool further = timing && stage >= run.plan.passes;
  const std::set<int> undecided =
      further ? cells_in_further_pass(evidence, stage) : std::set<int>{};
  std::vector<int> cells(run.plan.cells.size());
  std::iota(cells.begin(), cells.end(), 0);
  Random(derive_seed(run.seed, "order", stage)).shuffle(cells);
  keep_groups_together(cells, run.plan);

  std::vector<Step> steps;
  for (const int cell : cells) {
    const bool visited =
        further ? undecided.contains(cell) : run.plan.cells[cell].is_in_pass(stage);
    if (!live.contains(cell) || (timing && !visited)) continue;
    if (timing && std::ranges::count(evidence.visits(cell), stage, &Visit::pass) == 0) {
      steps.push_back({Step::Kind::kVisit, cell});
    } else if (!timing && run.plan.cells[cell].quality.tokens > 0 &&
               evidence.quality(cell) == nullptr) {
      steps.push_back({Step::Kind::kQuality, cell});
    }
  }
  const auto roofs_measured = std::ranges::count(run.records.roofs, stage, &RoofSamples::pass);
  if (timing && !further && !steps.empty() && roofs_measured == 0) {
    steps.insert(steps.begin(), {Step::Kind::kRoofs});
  }
  // A roof that a proven kernel exceeds is too low. The kernels' speeds are known by the last pass.
  if (stage == run.plan.passes - 1 && steps.empty() && roofs_measured <= kMostRoofRepeats &&
      any_exceeded(roofs_of_run(evidence))) {
    steps.push_back({Step::Kind::kRoofs});
  }
  return steps;
}

std::vector<Step> pending_likwid_steps(const Run& run) {
  const std::vector<LikwidRecord>& done = run.records.likwid;
  if (run.likwid_group.empty() || std::ranges::count(done, -1, &LikwidRecord::cell) > 0) return {};
  std::set<std::pair<int, int>> arms;
  for (const Claim& claim : run.plan.claims) {
    for (const Comparison& c : claim.comparisons) {
      if (c.headline() && c.timed()) arms.insert({{c.cell, c.baseline}, {c.cell, c.candidate}});
    }
  }
  for (const LikwidRecord& record : done) arms.erase({record.cell, record.arm});

  const Evidence evidence(run);
  const std::set<int> live = live_cells(evidence);
  std::vector<Step> steps;
  for (const auto& [cell, arm] : arms) {
    if (live.contains(cell) && evidence.failure(cell, arm) == nullptr)
      steps.push_back({Step::Kind::kLikwid, cell, arm});
  }
  return steps;
}

double estimated_seconds(const Plan& plan, const Step& step) {
  if (step.kind == Step::Kind::kRoofs) return kRoofSeconds;
  const Cell& cell = plan.cells[step.cell];
  if (step.kind == Step::Kind::kLikwid)
    return kLikwidSeconds + cell.estimated_seconds / static_cast<double>(cell.arms.size());
  return step.kind == Step::Kind::kVisit ? cell.estimated_seconds : cell.estimated_quality_seconds;
}

double estimated_seconds(const Run& run) {
  double seconds = 0;
  for (int stage = 0; stage < stage_count(run.plan); ++stage) {
    for (const Step& step : pending_steps(run, stage)) seconds += estimated_seconds(run.plan, step);
  }
  for (const Step& step : pending_likwid_steps(run)) seconds += estimated_seconds(run.plan, step);
  return seconds;
}

}  // namespace tb
