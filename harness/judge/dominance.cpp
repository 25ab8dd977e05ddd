#include "judge/dominance.h"

#include <algorithm>

#include "judge/rules.h"
#include "records/features.h"

namespace tb {
namespace {

// Only a kernel can be shipped in place of another: not a way of calling one, nor a whole engine.
bool as_exact_and_portable(const ArmInfo& rival, const ArmInfo& arm) {
  return !rival.by_token && !rival.own_engine && rival.exactness <= arm.exactness &&
         std::ranges::all_of(rival.features, [&](const std::string& feature) {
           return implies_feature(arm.features, feature);
         });
}

}  // namespace

std::string dominating_arm(const Evidence& evidence, const Claim& claim) {
  const Run& run = evidence.run();
  if (run.arms.at(claim.candidate).own_engine) return {};
  // Headline cells come shallowest first, so a deeper ratio replaces a shallower one.
  std::map<std::string, Ratio> rivals;
  for (const Comparison& comparison : claim.comparisons) {
    if (!comparison.headline() || !comparison.timed()) continue;
    const std::vector<CellArm>& arms = run.plan.cells[comparison.cell].arms;
    for (int rival = 0; rival < std::ssize(arms); ++rival) {
      if (arms[rival].id == claim.candidate || arms[rival].instance != Instance::kOwn) continue;
      if (evidence.failure(comparison.cell, rival) != nullptr) continue;
      const auto ratio =
          ratio_over_passes(evidence.log_ratios(comparison.cell, comparison.candidate, rival));
      if (ratio) rivals[arms[rival].id] = *ratio;
    }
  }
  std::string fastest;
  for (const auto& [id, ratio] : rivals) {
    if (verdict_for(ratio, run.scenario(claim.scenario).minimum_effect) == Verdict::kWin &&
        as_exact_and_portable(run.arms.at(id), run.arms.at(claim.candidate)) &&
        (fastest.empty() || ratio.value > rivals.at(fastest).value)) {
      fastest = id;
    }
  }
  return fastest;
}

}  // namespace tb
