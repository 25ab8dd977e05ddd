// The rules that turn figures into verdicts. Pure functions.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "judge/verdicts.h"
#include "measure/statistics.h"

namespace tb {

// `win`, `loss`, `tie` or `inconclusive`.
Verdict verdict_for(const Ratio& ratio, double minimum_effect);

// The largest error of the controls of a scenario's level that showed a win or a loss, or 0.
double noise_of(const std::string& scenario, Level level, std::span<const CellVerdict> controls);

// At a level whose control showed a win or a loss, with `error` as that control's error.
Verdict verdict_under_noise(Verdict verdict, double ratio, double error);

// Whether the cell's whole interval lies below the least ratio of a win.
bool rules_out_win(const CellVerdict& cell, double minimum_effect);

struct Survival {
  Outcome outcome = Outcome::kNotRun;
  std::optional<Level> survives_to;
  size_t wins = 0;  // the links before the first non-win
  bool surprise = false;
};

// `chain` is a claim's headline cells from the shallowest level, less those of the same code.
// Neither of its arms is wrong.
Survival survival_of(std::span<const CellVerdict* const> chain, double minimum_effect);

// Which gate the candidate fails, with its figures; empty if none. A baseline that lies closer to
// the reference than `floor_kl` counts as lying that far from it.
std::string failed_gate(const QualityResult& quality, const QualityGates& gates,
                        double floor_kl = 0);

// The whole's ratio when `share` of the baseline's time speeds up by `ratio`.
double amdahl(double share, double ratio);

}  // namespace tb
