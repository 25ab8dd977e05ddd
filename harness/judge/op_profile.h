// A whole build's time by op, and the model's ratio that follows from it.
#pragma once

#include <span>
#include <vector>

#include "judge/verdicts.h"

namespace tb {

// Medians over the passes, the largest first. They are not scaled to add up to 1.
std::vector<OpShare> op_shares(std::span<const ArmSamples* const> samples);

double total_share(std::span<const OpShare> ops);

// The cell of `gemm` that times this part of a model's call; null if there is none.
const CellVerdict* cell_for(const OpShare& part, const CellVerdict& model,
                            std::span<const CellVerdict> cells);

// Gives a model cell that a build's engine ran its `replaced_share` and `predicted_ratio`, by
// Amdahl's law from the baseline's profile and the run's other cells. Parts without a cell count as
// unchanged.
void predict_from_ops(CellVerdict& model, std::span<const CellVerdict> cells);

}  // namespace tb
