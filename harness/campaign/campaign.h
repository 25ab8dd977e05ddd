// From a request to a planned run, and back into one that was interrupted.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "campaign/request.h"
#include "results/run.h"

namespace tb {

// Proves the arms, unless this is a dry run, and then plans the cells of those that pass.
// Unless it is a dry run, this and `reopen_run` wait for the CPUs, and hold them from then on.
Run plan_run(const Request& request, uint32_t seed, bool dry_run);

// The cells, with the time and memory that they will take.
std::string plan_text(const Run& run);
std::string plan_json(const Run& run);

// One line of totals, and one for each cell that memory or the time limit rules out.
std::string plan_outline(const Run& run);

// Creates results/<cpu>/<UTC time>-<name>, with a number after it if that is taken.
std::filesystem::path default_folder(const Run& run);

// Loads a run and holds its folder. One that is unfinished is made ready to go on: that throws
// InputError if it was begun on another machine or with another build, or if one of its files is
// gone or has changed.
Run reopen_run(const std::filesystem::path& folder);

}  // namespace tb
