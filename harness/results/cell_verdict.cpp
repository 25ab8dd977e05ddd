#include "results/cell_verdict.h"

#include <algorithm>

#include "results/roofline.h"
#include "results/rules.h"
#include "results/traces.h"

namespace tb {
namespace {

// Roofs and cells are sampled seconds apart, and a machine's speed drifts by this much.
constexpr double kRoofSlack = 1.1;

std::string unavailable_reason(const Run& run, const Claim& claim) {
  for (const std::string& arm : {claim.candidate, claim.baseline}) {
    const std::string& reason = run.arms.at(arm).unavailable;
    if (reason.empty()) continue;
    const bool emulated = proof_of(run, arm).value("status", "") == "pass";
    return emulated ? reason + "; correct under emulation" : reason;
  }
  return {};
}

// Fills in the cell's quality, and returns what makes it `wrong`, if anything does.
std::string judge_quality(CellVerdict& cell, const Evidence& evidence,
                          const Comparison& comparison) {
  const Cell& planned = evidence.run().plan.cells[comparison.cell];
  if (planned.quality.tokens == 0 || !comparison.headline()) return {};
  const QualityRecord* record = evidence.quality(comparison.cell);
  if (record != nullptr && record->quality) {
    const Quality& quality = *record->quality;
    const auto& baseline = quality.arms[comparison.baseline];
    const auto& candidate = quality.arms[comparison.candidate];
    if (baseline && !baseline->finite) return cell.baseline + " gives logits that are not finite";
    if (candidate && !candidate->finite)
      return cell.candidate + " gives logits that are not finite";
    const auto pair = std::ranges::find_if(quality.pairs, [&](const PairQuality& each) {
      return each.baseline == comparison.baseline && each.candidate == comparison.candidate;
    });
    if (baseline && candidate && pair != quality.pairs.end()) {
      const std::string& file = planned.quality.reference;
      cell.quality = {planned.workload.synthetic,
                      file.empty() ? "float activations" : file,
                      quality.tokens,
                      quality.greedy_tokens,
                      quality.reference_perplexity,
                      *baseline,
                      *candidate,
                      pair->from_baseline,
                      pair->first_divergence};
      // A build with a BLAS multiplies a batch in floats, which no quantized kernel can match.
      const bool is_build = !evidence.run().arms.at(cell.baseline).build.empty();
      const std::string gate =
          failed_gate(*cell.quality, evidence.run().scenario(cell.scenario).gates,
                      is_build ? quality.floor_kl : 0);
      return gate.empty() ? gate : "quality gate: " + gate;
    }
  }
  cell.flags.emplace_back("quality_unchecked");
  return {};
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
  if (std::max(baseline.roof_fraction, candidate.roof_fraction) > kRoofSlack) {
    cell.flags.emplace_back("above_roof");
  }
  if (cell.workload.experts > 1) {
    cell.tokens_per_expert = mean_tokens_per_expert(evidence.visits(comparison.cell));
  }
  // A build's engine has no profile, and replaces more than one format's kernel.
  if (cell.workload.level == Level::kModel && !baseline.profile.empty() &&
      evidence.run().arms.at(cell.candidate).build.empty()) {
    cell.replaced_share = profile_share(baseline, "/" + cell.workload.format + "/");
    cell.plain_share = profile_share(baseline, "plain/");
    cell.other_share = 1 - profile_share(baseline, "/");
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
  for (const int arm : {comparison.candidate, comparison.baseline}) {
    if (const CellFailure* crash = evidence.failure(comparison.cell, arm)) {
      return ruled(cell, Verdict::kWrong,
                   run.plan.cells[comparison.cell].arms[arm].id + " " + crash->reason);
    }
  }
  const bool control =
      run.plan.cells[comparison.cell].arms[comparison.candidate].seat == Seat::kControl;
  const std::string poor_quality = control ? "" : judge_quality(cell, evidence, comparison);
  if (!poor_quality.empty()) return ruled(cell, Verdict::kWrong, poor_quality);
  if (const CellFailure* failure = evidence.failure(comparison.cell, -1)) {
    return ruled(cell, Verdict::kNotRun, failure->reason);
  }
  const auto log_ratios =
      evidence.log_ratios(comparison.cell, comparison.baseline, comparison.candidate);
  cell.passes = static_cast<int>(log_ratios.size());
  const std::optional<Ratio> ratio = ratio_over_passes(log_ratios);
  if (!ratio) return ruled(cell, Verdict::kNotRun, "the run has not finished two passes");

  cell.ratio = ratio->value;
  cell.interval = {ratio->low, ratio->high};
  cell.verdict = verdict_for(*ratio, run.scenario(claim.scenario).minimum_effect);
  add_speeds(cell, evidence, roofs, comparison);
  if (!control && executes_same_code(run, cell)) cell.flags.emplace_back("same_code");
  if (!was_traced(run, claim.baseline) || !was_traced(run, claim.candidate)) {
    cell.flags.emplace_back("untraced");
  }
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
  const auto expected = claim.expected.find(name_of(cell.workload.level));
  if (comparison.headline() && expected != claim.expected.end()) cell.expected = expected->second;

  for (const std::string& arm : {claim.candidate, claim.baseline}) {
    const std::string failure = failed_proof(run, arm);
    if (!failure.empty()) return ruled(cell, Verdict::kWrong, failure);
  }
  const std::string unavailable = unavailable_reason(run, claim);
  if (!unavailable.empty()) return ruled(cell, Verdict::kNotRun, unavailable);
  if (!comparison.timed()) return ruled(cell, Verdict::kNotRun, comparison.skipped);
  return judge_timed(std::move(cell), evidence, roofs, claim, comparison);
}

}  // namespace tb
