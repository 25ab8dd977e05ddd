// The process that does one stage of a run.
#pragma once

#include <filesystem>

namespace tb {

// Writes one record line to standard output for each pending step, in their order, and stops after
// that of an arm's failure. `running_arm` is the file of the campaign's RunningArm.
void work_on_stage(const std::filesystem::path& folder, int stage,
                   const std::filesystem::path& running_arm);

}  // namespace tb
