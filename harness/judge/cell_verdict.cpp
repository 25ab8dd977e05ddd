#include "judge/cell_verdict.h"

#include <algorithm>

#include "judge/quality_result.h"
#include "judge/roofline.h"
#include "judge/rules.h"
#include "judge/traces.h"

namespace tb {
namespace {

std::string unavailable_reason(const Run& run, const Claim& claim) {
  for (const std::string& arm : {claim.candidate, claim.baseline}) {
    const std::string& reason = run.arms.at(arm).unavailable;
    if (reason.empty()) continue;
    const bool emulated = proof_of(run, arm).status == ProofStatus::kPass;
    return emulated ? reason + "; correct under emulation" : reason;
  }
  return {};
}

// Empty if the arm is not wrong. It names the cell that showed the fault, unless that is this one.
std::string fault_of(const Evidence& evidence, const std::string& arm, int cell, int index) {
  const CellFailure* failure = index >= 0 ? evidence.failure(cell, index) : nullptr;
  if (failure != nullptr && failure->cell == cell && failure->arm == index)
    return arm + " " + failure->reason;
  return why_wrong(evidence, arm);
}

bool was_checked(const Evidence& evidence, const Comparison& comparison) {
  const auto has_check = [&](int index) {
    return std::ranges::any_of(evidence.visits(comparison.cell),
                               [&](const Visit* visit) { return visit->arms[index].check_ms > 0; });
  };
  return comparison.timed() && has_check(comparison.baseline) && has_check(comparison.candidate);
}

std::optional<double> mean_tokens_per_expert(std::span<const Visit* const> visits) {
  double experts = 0;
  double tokens = 0;
  for (const Visit* visit : visits) {
    for (const auto& [each, count] : visit->experts_by_tokens) {
      experts += count;
      tokens += count * static_cast<double>(each);
    }
  }
  return experts > 0 ? std::optional(tokens / experts) : std::nullopt;
}

void add_speeds(CellVerdict& cell, const Evidence& evidence, const Roofs& roofs,
                const Comparison& comparison) {
  const auto result = [&](int arm, const std::string& id) {
    return arm_result(evidence.samples(comparison.cell, arm), cell.workload,
                      evidence.run().arms.at(id), roofs);
  };
  const ArmResult& baseline =
      cell.baseline_result.emplace(result(comparison.baseline, cell.baseline));
  const ArmResult& candidate =
      cell.candidate_result.emplace(result(comparison.candidate, cell.candidate));
  if (is_above_a_roof(baseline, cell.workload, roofs) ||
      is_above_a_roof(candidate, cell.workload, roofs)) {
    cell.flags.emplace_back("above_roof");
  }
  if (cell.workload.routed()) {
    cell.tokens_per_expert = mean_tokens_per_expert(evidence.visits(comparison.cell));
  }
  // An arm with its own engine has no profile, and replaces more than one format's kernel.
  if (cell.workload.level() == Level::kModel && !baseline.profile.empty() &&
      !evidence.run().arms.at(cell.candidate).own_engine) {
    cell.replaced_share = profile_share(baseline, {.format = cell.workload.format});
    cell.plain_share = profile_share(baseline, {.step = "plain"});
    cell.other_share = 1;
    for (const auto& [key, share] : baseline.profile)
      *cell.other_share -= key.format.empty() ? 0 : share;
  }
}

CellVerdict ruled(CellVerdict cell, Verdict verdict, std::string reason) {
  cell.verdict = verdict;
  cell.reason = std::move(reason);
  return cell;
}

CellVerdict judge_timed(CellVerdict cell, const Evidence& evidence, const Roofs& roofs,
                        const Claim& claim, const Comparison& comparison) {
  const Run& run = evidence.run();
  const Cell& planned = run.plan.cells[comparison.cell];
  const bool control = planned.arms[comparison.candidate].instance == Instance::kControl;
  if (!control && comparison.headline() && planned.quality.tokens > 0 && !cell.quality)
    cell.flags.emplace_back("quality_unchecked");
  if (const CellFailure* failure = evidence.failure(comparison.cell, -1)) {
    return ruled(cell, Verdict::kNotRun, failure->reason);
  }
  const auto log_ratios =
      evidence.log_ratios(comparison.cell, comparison.baseline, comparison.candidate);
  cell.passes = static_cast<int>(log_ratios.size());
  const std::optional<Ratio> ratio = ratio_over_passes(
      log_ratios,
      planned.most_passes > 0 ? error_rate_after(cell.passes, run.plan.passes) : kErrorRate);
  if (!ratio) {
    return ruled(cell, Verdict::kNotRun,
                 control && run.complete ? "no claim was left at its level"
                                         : "the run has not finished two passes");
  }

  cell.ratio = ratio->value;
  cell.interval = {ratio->low, ratio->high};
  cell.verdict = verdict_for(*ratio, run.scenario(claim.scenario).minimum_effect);
  add_speeds(cell, evidence, roofs, comparison);
  if (!control && executes_same_code(run, cell)) cell.flags.emplace_back("same_code");
  if (lacks_trace(run, claim.baseline) || lacks_trace(run, claim.candidate))
    cell.flags.emplace_back("untraced");
  return cell;
}

}  // namespace

CellVerdict judge_cell(const Evidence& evidence, const Roofs& roofs, const Claim& claim,
                       const Comparison& comparison) {
  const Run& run = evidence.run();
  CellVerdict cell{.scenario = claim.scenario,
                   .workload = run.plan.workload(comparison),
                   .baseline = claim.baseline,
                   .candidate = claim.candidate,
                   .axis = comparison.axis};
  const auto expected = claim.expected.find(name_of(cell.workload.level()));
  if (comparison.headline() && expected != claim.expected.end()) cell.expected = expected->second;
  cell.op = op_name(cell.workload);
  cell.checked = was_checked(evidence, comparison);
  cell.quality = quality_result(evidence, comparison);

  const bool timed = comparison.timed();
  std::string fault =
      fault_of(evidence, claim.candidate, comparison.cell, timed ? comparison.candidate : -1);
  if (fault.empty()) {
    fault = fault_of(evidence, claim.baseline, comparison.cell, comparison.baseline);
    cell.only_baseline_wrong = !fault.empty();
    // Only a target's rival is timed in spite of its proof. It keeps its ratio where it was right.
    if (cell.only_baseline_wrong && cell.checked && !failed_proof(run, claim.baseline).empty() &&
        evidence.failure_of(claim.baseline) == nullptr) {
      cell = judge_timed(std::move(cell), evidence, roofs, claim, comparison);
    }
  }
  if (!fault.empty()) return ruled(cell, Verdict::kWrong, fault);
  const std::string unavailable = unavailable_reason(run, claim);
  if (!unavailable.empty()) return ruled(cell, Verdict::kNotRun, unavailable);
  if (!timed) return ruled(cell, Verdict::kNotRun, comparison.skipped);
  return judge_timed(std::move(cell), evidence, roofs, claim, comparison);
}

}  // namespace tb
