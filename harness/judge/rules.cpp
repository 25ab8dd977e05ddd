#include "judge/rules.h"

#include <fmt/format.h>

#include <algorithm>

namespace tb {

Verdict verdict_for(const Ratio& ratio, double minimum_effect) {
  const double bound = 1 + minimum_effect;
  if (ratio.low > 1 && ratio.value >= bound) return Verdict::kWin;
  if (ratio.high < 1 && ratio.value <= 1 / bound) return Verdict::kLoss;
  if (ratio.low >= 1 / bound && ratio.high <= bound) return Verdict::kTie;
  return Verdict::kInconclusive;
}

double noise_of(const std::string& scenario, Level level, std::span<const CellVerdict> controls) {
  double error = 0;
  for (const CellVerdict& control : controls) {
    if (control.has_flag("noisy") && control.scenario == scenario &&
        control.workload.level() == level) {
      error = std::max(error, control.error.value_or(0));
    }
  }
  return error;
}

Verdict verdict_under_noise(Verdict verdict, double ratio, double error) {
  const bool decided = verdict == Verdict::kWin || verdict == Verdict::kLoss;
  const bool small = std::max(ratio, 1 / ratio) - 1 < error;
  return verdict == Verdict::kTie || (decided && small) ? Verdict::kInconclusive : verdict;
}

bool rules_out_win(const CellVerdict& cell, double minimum_effect) {
  return cell.interval && (*cell.interval)[1] < 1 + minimum_effect;
}

Survival survival_of(std::span<const CellVerdict* const> chain, double minimum_effect) {
  if (chain.empty()) return {.outcome = Outcome::kSameCode};
  Survival survival;
  while (survival.wins < chain.size() && chain[survival.wins]->verdict == Verdict::kWin) {
    survival.survives_to = chain[survival.wins++]->workload.level();
  }
  const auto not_run = [](const CellVerdict* cell) { return cell->verdict == Verdict::kNotRun; };
  if (survival.wins == chain.size()) {
    survival.outcome = Outcome::kSurvives;
  } else if (!std::ranges::all_of(chain, not_run)) {
    const CellVerdict& stop = *chain[survival.wins];
    const bool dead =
        rules_out_win(stop, minimum_effect) ||
        std::ranges::count(chain.subspan(survival.wins), Verdict::kLoss, &CellVerdict::verdict) > 0;
    const bool wins_deepest = chain.back()->verdict == Verdict::kWin;
    survival.surprise = wins_deepest && survival.wins == 0 && !not_run(&stop);
    survival.outcome = dead && !wins_deepest ? Outcome::kNegative : Outcome::kOpen;
  }
  return survival;
}

std::string failed_gate(const QualityResult& quality, const QualityGates& gates, double floor_kl) {
  if (quality.synthetic) return {};
  const Divergence& own = quality.candidate.from_reference;
  const double baseline_kl = quality.baseline.from_reference.mean_kl;
  const double rise = quality.candidate.perplexity.value / quality.baseline.perplexity.value - 1;
  // The baseline is no distance from itself, so there is no floor to take a multiple of. Correct
  // builds of llama.cpp lie about 0.003 apart.
  constexpr double kMostKlFromBaseline = 0.03;
  if (quality.reference == kBaselineAsReference) {
    if (!gates.max_mean_kl && own.mean_kl > kMostKlFromBaseline) {
      return fmt::format("mean KL divergence {:.3g} from the baseline is over {:g}", own.mean_kl,
                         kMostKlFromBaseline);
    }
  } else if (own.mean_kl > gates.max_kl_ratio * std::max(baseline_kl, floor_kl)) {
    return fmt::format("mean KL divergence {:.3g} is over {:g} times the baseline's {:.3g}",
                       own.mean_kl, gates.max_kl_ratio, baseline_kl);
  }
  if (gates.max_mean_kl && own.mean_kl > *gates.max_mean_kl) {
    return fmt::format("mean KL divergence {:.3g} is over {:g}", own.mean_kl, *gates.max_mean_kl);
  }
  if (gates.max_worst_kl && own.worst_kl > *gates.max_worst_kl) {
    return fmt::format("worst KL divergence {:.3g} is over {:g}", own.worst_kl,
                       *gates.max_worst_kl);
  }
  if (gates.min_top_agreement && own.top_agreement < *gates.min_top_agreement) {
    return fmt::format("top-token agreement {:.3g} is under {:g}", own.top_agreement,
                       *gates.min_top_agreement);
  }
  if (gates.max_perplexity_rise && rise > *gates.max_perplexity_rise) {
    return fmt::format("perplexity rises by {:.3g}, over {:g}", rise, *gates.max_perplexity_rise);
  }
  return {};
}

double amdahl(double share, double ratio) { return 1 / (1 - share + share / ratio); }

}  // namespace tb
