// The loops that take a call's time.
#pragma once

#include <span>

#include "explain/executed.h"
#include "records/explanation.h"

namespace tb {

// The hottest first. Counts are multiplied by `scale`.
std::vector<HotLoop> hot_loops(std::span<const ExecutedStep> steps, const ExecutedCode& code,
                               double scale);

}  // namespace tb
