#include "records/validation.h"

#include <algorithm>
#include <utility>

#include "records/limits.h"

namespace tb {
namespace {

void require(bool holds, const char* otherwise) {
  if (!holds) throw InputError(std::string("damaged: ") + otherwise);
}

bool within(int index, size_t size) { return index >= 0 && std::cmp_less(index, size); }

const Cell& planned_cell(const Plan& plan, int cell) {
  require(within(cell, plan.cells.size()), "it names a cell that the plan lacks");
  return plan.cells[cell];
}

void validate_claim(const Claim& claim, const Run& run) {
  require(run.arms.contains(claim.baseline) && run.arms.contains(claim.candidate),
          "a claim names an arm that the run does not describe");
  require(!claim.comparisons.empty(), "a claim has no cell");
  static_cast<void>(run.scenario(claim.scenario));
  for (const Comparison& comparison : claim.comparisons) {
    const size_t arms = planned_cell(run.plan, comparison.cell).arms.size();
    require(!comparison.timed() ||
                (within(comparison.baseline, arms) && within(comparison.candidate, arms)),
            "a claim names an arm that its cell lacks");
  }
}

void at_most(size_t count, size_t limit, const char* what) {
  if (count > limit)
    throw InputError("it has more than the limit of " + std::to_string(limit) + " " + what);
}

}  // namespace

void validate(const Run& run) {
  const Plan& plan = run.plan;
  size_t cells = 0;
  for (const Claim& claim : plan.claims) cells += claim.comparisons.size();
  at_most(std::max({cells, plan.cells.size(), plan.controls.size()}), kMostCells, "cells");
  at_most(run.arms.size(), kMostArms, "arms");
  require(plan.passes > 0, "its plan has no pass");
  at_most(plan.most_passes(), kMostPasses, "passes");
  for (const auto& [event, state] : run.machine.counters)
    require(state.available || !state.reason.empty(), "a counter is missing for no reason");
  for (const Cell& cell : run.plan.cells) {
    static_cast<void>(run.scenario(cell.scenario));
    require(cell.quality.tokens == 0 || cell.workload.level() == Level::kModel,
            "only a model has a quality");
    require(cell.workload.engine().empty() || run.arms.contains(cell.workload.engine()),
            "a cell names an engine that the run does not describe");
    for (const CellArm& arm : cell.arms) {
      require(run.arms.contains(arm.id), "a cell names an arm that the run does not describe");
    }
  }
  for (const Claim& claim : run.plan.claims) validate_claim(claim, run);
  for (const Claim& claim : run.plan.controls) validate_claim(claim, run);
}

size_t most_records(const Plan& plan) {
  // Each pass has its roofs and visits. A cell may add its quality and its failure, and each of its
  // arms a failure and likwid's figures.
  size_t records = (plan.most_passes() + 2) * (plan.cells.size() + 1) + kMostRoofRepeats;
  for (const Cell& cell : plan.cells) records += 2 * cell.arms.size();
  return records;
}

void validate(const Visit& visit, const Plan& plan) {
  require(visit.arms.size() == planned_cell(plan, visit.cell).arms.size(),
          "its arms are not its cell's");
  size_t rounds = 0;
  for (const ArmSamples& arm : visit.arms) rounds = std::max(rounds, arm.ns.size());
  for (const ArmSamples& arm : visit.arms) {
    require(arm.ns.empty() || arm.ns.size() == rounds, "its arms have unequal numbers of rounds");
    require(std::ranges::all_of(arm.ns, [](double ns) { return ns > 0; }),
            "a time is not positive");
  }
}

void validate(const RoofSamples& roofs, const Plan& plan) {
  require(within(roofs.pass, plan.passes), "it names a pass that the plan lacks");
}

void validate(const QualityRecord& record, const Plan& plan) {
  const Cell& cell = planned_cell(plan, record.cell);
  require(cell.workload.level() == Level::kModel, "only a model has a quality");
  require(!record.quality || record.quality->arms.size() == cell.arms.size(),
          "its arms are not its cell's");
}

void validate(const CellFailure& failure, const Plan& plan) {
  const size_t arms = planned_cell(plan, failure.cell).arms.size();
  require(failure.arm == -1 || within(failure.arm, arms), "it names an arm that its cell lacks");
}

void validate(const LikwidRecord& record, const Plan& plan) {
  require(record.cell == -1 || within(record.arm, planned_cell(plan, record.cell).arms.size()),
          "it names an arm that its cell lacks");
}

}  // namespace tb
