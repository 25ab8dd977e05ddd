// After the passes: why claims lose or tie at `kernel`, and why targets are not met.
#pragma once

#include <filesystem>

#include "execute/progress.h"
#include "records/run.h"

namespace tb {

// Fills `run.explanations`. A claim that cannot be explained is left without.
void add_explanations(Run& run, const std::filesystem::path& folder, Progress& progress);

}  // namespace tb
