// The measured runs under some folders.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>
#include "judge/findings/stored_runs.h"

namespace tb {

// Those that exist of results/ in the working directory and the archive that ships.
std::vector<std::filesystem::path> default_archive_folders();

// Leaves out imported runs, runs of `self-check`, and all but the fullest copy of a run. A run is
// loaded only if `wanted` accepts the text of its run.json. Throws InputError for a missing folder.
Archive load_archive(const std::vector<std::filesystem::path>& folders,
                     const std::function<bool(std::string_view)>& wanted = {});

// `dead_ends_in` the default archive. It never throws.
std::vector<std::string> known_dead_ends(const Run& planned);

}  // namespace tb
