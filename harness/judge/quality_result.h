// What a cell's quality record says about a pair of its arms.
#pragma once

#include <optional>
#include <vector>

#include "judge/evidence.h"
#include "judge/verdicts.h"

namespace tb {

// Nothing unless the logits of both arms were compared.
std::optional<QualityResult> quality_result(const Evidence& evidence, const Comparison& comparison);

// The arms whose logits are not finite, and the candidates that fail a gate of their scenario.
std::vector<CellFailure> quality_failures(const Evidence& evidence, int cell);

}  // namespace tb
