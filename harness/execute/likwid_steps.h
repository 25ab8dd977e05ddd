// --likwid: a performance group for each arm of each headline cell, outside all timing.
#pragma once

#include <filesystem>

#include "execute/progress.h"
#include "records/run.h"

namespace tb {

// This program's command that calls `work_under_likwid`.
inline constexpr const char* kLikwidWorkerCommand = "likwid-worker";

// Does the pending ones and stores a record for each. Where likwid cannot count, one says why.
void run_likwid_steps(Run& run, const std::filesystem::path& folder, Progress& progress);

// The process that likwid-perfctr starts. It opens no counter of its own.
void work_under_likwid(const std::filesystem::path& folder, int cell, int arm);

}  // namespace tb
