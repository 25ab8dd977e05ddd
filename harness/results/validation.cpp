#include "results/validation.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "results/json_text.h"
#include "results/limits.h"
#include "results/untyped_parts.h"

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

void validate_size(const Json& run) {
  const Json& plan = part_of(run, "plan");
  size_t cells = 0;
  for (const Json& claim : part_of(plan, "claims")) cells += part_of(claim, "comparisons").size();
  at_most(std::max({cells, part_of(plan, "cells").size(), part_of(plan, "controls").size()}),
          kMostCells, "cells");
  at_most(part_of(run, "arms").size(), kMostArms, "arms");
  if (plan.contains("passes"))
    at_most(std::max(plan.at("passes").get<int>(), 0), kMostPasses, "passes");
}

void validate(const Run& run) {
  require(run.machine.is_object() && run.plan.passes > 0, "it has no machine or no plan");
  validate_untyped_parts(run);
  for (const Json& state : run.machine.value("counters", Json::object())) {
    require(state.value("available", true) || !state.value("reason", "").empty(),
            "a counter is missing for no reason");
  }
  for (const Cell& cell : run.plan.cells) {
    for (const CellArm& arm : cell.arms) {
      require(run.arms.contains(arm.id), "a cell names an arm that the run does not describe");
    }
  }
  for (const Claim& claim : run.plan.claims) validate_claim(claim, run);
  for (const Claim& claim : run.plan.controls) validate_claim(claim, run);
  for (const auto& [variant, proof] : run.proofs) {
    require(proof.is_object() && proof.contains("status"), "a proof has no status");
  }
}

size_t most_records(const Plan& plan) {
  // Each pass has its roofs and visits. A cell may add its quality and its failure, and each of its
  // arms a failure and likwid's figures.
  size_t records = (plan.passes + 2) * (plan.cells.size() + 1) + kMostRoofRepeats;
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
  const size_t arms = planned_cell(plan, record.cell).arms.size();
  require(!record.quality || record.quality->arms.size() == arms, "its arms are not its cell's");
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
