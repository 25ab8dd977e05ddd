// The process that does one stage of a run.
#pragma once

#include <filesystem>
#include <string_view>

namespace tb {

// A dying worker's last line is this, then the seat of the arm that was running or -1.
inline constexpr std::string_view kCrashLine = "crash ";

// Writes one record line to standard output for each pending step, in their order.
void work_on_stage(const std::filesystem::path& folder, int stage);

}  // namespace tb
