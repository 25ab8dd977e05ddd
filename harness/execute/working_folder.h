// The folder of a run that is being measured: starting it, storing into it, and going on with it.
#pragma once

#include <filesystem>
#include "arms/kind.h"
#include "records/run.h"

namespace tb {

// Creates results/<cpu>/<UTC time>-<name>, with a number after it if that is taken.
std::filesystem::path default_folder(const std::string& started, const std::string& name);

// Creates and holds the folder, and stores the plan with the paths and hashes of its files.
void begin_run(const Run& run, const FilePaths& files, const std::filesystem::path& folder);

// Writes run.json and verdicts.json.
void store_run(const Run& run, const std::filesystem::path& folder);

// Throws InputError if one of the run's files is gone, or if it or the program has changed.
FilePaths unchanged_files(const std::filesystem::path& folder);

ArmChoice reopen_arm(const Run& run, const Cell& cell, const CellArm& arm, const FilePaths& files);

// Loads a run and holds its folder. One that is unfinished is made ready to go on, which waits for
// the CPUs. That throws InputError if it was begun on another machine or with other files.
Run reopen_run(const std::filesystem::path& folder);

// Comes before `reopen_arm`: adds the formats that only the run's engines know to the catalogue.
void reopen_engines(const Run& run, const FilePaths& files);

// The build in which the cell's kernels run; nothing if they run in our engine.
std::optional<ArmChoice> reopen_engine(const Run& run, const Cell& cell, const FilePaths& files);

}  // namespace tb
