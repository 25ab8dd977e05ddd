#include "judge/quality_result.h"

#include <algorithm>

#include "judge/rules.h"

namespace tb {

std::optional<QualityResult> quality_result(const Evidence& evidence,
                                            const Comparison& comparison) {
  const QualityRecord* record = evidence.quality(comparison.cell);
  if (record == nullptr || !record->quality || !comparison.timed() || !comparison.headline())
    return {};
  const Quality& quality = *record->quality;
  const auto& baseline = quality.arms[comparison.baseline];
  const auto& candidate = quality.arms[comparison.candidate];
  const auto pair = std::ranges::find_if(quality.pairs, [&](const PairQuality& each) {
    return each.baseline == comparison.baseline && each.candidate == comparison.candidate;
  });
  if (!baseline || !baseline->finite || !candidate || !candidate->finite ||
      pair == quality.pairs.end()) {
    return {};
  }
  const Cell& planned = evidence.run().plan.cells[comparison.cell];
  const std::string& file = planned.quality.reference;
  return QualityResult{planned.workload.model().synthetic,
                       file.empty() ? "float activations" : file,
                       quality.tokens,
                       quality.greedy_tokens,
                       quality.reference_perplexity,
                       *baseline,
                       *candidate,
                       pair->from_baseline,
                       pair->first_divergence};
}

std::vector<CellFailure> quality_failures(const Evidence& evidence, int cell) {
  const QualityRecord* record = evidence.quality(cell);
  if (record == nullptr || !record->quality) return {};
  const Quality& quality = *record->quality;
  std::vector<CellFailure> failures;
  for (int arm = 0; arm < std::ssize(quality.arms); ++arm) {
    const std::optional<ArmQuality>& own = quality.arms[arm];
    if (own && !own->finite) failures.push_back({cell, arm, "gives logits that are not finite"});
  }
  const Run& run = evidence.run();
  for (const auto& [claim, comparison, target] : evidence.uses(cell)) {
    const std::optional<QualityResult> result = quality_result(evidence, *comparison);
    if (!result) continue;
    // An engine with a BLAS multiplies a batch in floats, which no quantized kernel can match.
    const bool in_a_build =
        run.arms.at(claim->baseline).own_engine || !run.plan.cells[cell].workload.engine().empty();
    const double floor_kl = in_a_build ? quality.floor_kl : 0;
    const std::string gate = failed_gate(*result, run.scenario(claim->scenario).gates, floor_kl);
    if (!gate.empty())
      failures.push_back({cell, comparison->candidate, "fails a quality gate: " + gate});
  }
  return failures;
}

}  // namespace tb
