// Drives a run's workers, and stores what they report.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "records/run.h"
#include "support/files.h"

namespace tb {

// Does all that is pending, and marks the run complete. An arm that is wrong or a cell that
// overruns is recorded, and the rest carry on in a new worker. So does a step that was suspended.
// A worker is `worker_command` followed by the folder, the stage and a RunningArm's file.
void run_passes(Run& run, const std::filesystem::path& folder,
                const std::vector<std::string>& worker_command = {program_path(), "worker"});

}  // namespace tb
