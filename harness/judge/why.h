// Why a win fades from one level to the next, computed from the measured cells.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "judge/verdicts.h"

namespace tb {

struct Explanation {
  std::optional<Cause> cause;
  std::string why;
};

// A `model` cell's ratio by Amdahl's law, from the baseline's profile and the nearest of the
// claim's `gemm` cells alone.
std::optional<double> predict_model_ratio(const CellVerdict& model,
                                          std::span<const CellVerdict> claim, bool only_experts);

// Whether a prediction is within 10% of the measured ratio.
bool prediction_holds(double predicted, double measured);

// `wins` counts the chain's links before its first non-win. `claim` is all the claim's cells.
Explanation explain(std::span<const CellVerdict* const> chain, size_t wins,
                    std::span<const CellVerdict> claim, const Roofs& roofs, double minimum_effect);

}  // namespace tb
