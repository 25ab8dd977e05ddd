// One process at a time writes into a run's folder, and no new run goes where one is.
#pragma once

#include <filesystem>

namespace tb {

// Until this process ends, however it ends. Throws InputError if another holds the folder.
void hold_run_folder(const std::filesystem::path& folder);

// Creates and holds the folder of a new run. Throws InputError if it has a run, or a part of one.
void create_run_folder(const std::filesystem::path& folder);

// Creates `wanted`, or else the first of `wanted`-2, -3, ... that does not exist yet.
std::filesystem::path create_numbered_folder(const std::filesystem::path& wanted);

}  // namespace tb
