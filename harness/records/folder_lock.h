// One process at a time writes into a run's folder, and no new run goes where one is.
#pragma once

#include <filesystem>
#include <string>

namespace tb {

// Until this process ends, however it ends. Throws InputError if another holds the folder.
void hold_run_folder(const std::filesystem::path& folder);

// Creates and holds the folder of a new run. Throws InputError if it has a run, or a part of one.
void create_run_folder(const std::filesystem::path& folder);

// Creates `parent`/<time>-<name>, with -2, -3, ... after it if that exists. `time` is as from
// utc_now.
std::filesystem::path create_dated_folder(const std::filesystem::path& parent, std::string time,
                                          const std::string& name);

}  // namespace tb
