// A run's folder: run.json, the samples, and verdicts.json.
#pragma once

#include <filesystem>
#include <string>
#include <vector>
#include "records/run.h"
#include "support/files.h"

namespace tb {

inline constexpr const char* kRunFile = "run.json";
inline constexpr const char* kVerdictsFile = "verdicts.json";
// Only until the run is complete.
inline constexpr const char* kPathsFile = "paths.json";
inline constexpr const char* kStatesFolder = "engine-states";
inline constexpr const char* kHashesFile = "hashes.json";

// Accepts the folder or a file in it. Throws InputError, naming the file, for a damaged run or
// a newer schema. A last line that an interruption cut short is ignored.
Run load_run(const std::filesystem::path& path);

std::filesystem::path run_folder(const std::filesystem::path& path);

bool holds_run(const std::filesystem::path& folder);

// Samples count too, though they have lost their run.json.
bool holds_part_of_run(const std::filesystem::path& folder);

// Whether it holds another tool's results, which only the Python package reads.
bool is_imported_run(const std::filesystem::path& path);

// The folders at any depth below `roots` that hold a run or a part of one. Adds a message to
// `skipped` for each that cannot be read.
std::vector<std::filesystem::path> find_runs(const std::vector<std::filesystem::path>& roots,
                                             std::vector<std::string>& skipped);

// The content of run.json. `roofs` are those of its verdicts.
std::string run_document(const Run& run, const Roofs& roofs);

// Writes run.json, and compresses the samples of a complete run.
void save_run(const Run& run, const Roofs& roofs, const std::filesystem::path& folder);

// One line of the samples, with its newline.
std::string record_line(Visit visit);
std::string record_line(const RoofSamples& roofs);
std::string record_line(const QualityRecord& quality);
std::string record_line(const CellFailure& failure);
std::string record_line(const LikwidRecord& likwid);

// Appends a line to the samples on disk and to `run`, which so holds exactly what is stored.
void append_record(Run& run, const std::filesystem::path& folder, const std::string& line);

// Removes a last line that was cut short, so that appending can go on, and any unfinished drafts.
void mend_samples(const std::filesystem::path& folder);

// Removes all that a complete run has no use for, if an interruption left it.
void remove_working_files(const std::filesystem::path& folder);

// Of a file that maps names to texts, as paths.json does. Empty if there is no such file.
std::map<std::string, std::string> load_table(const std::filesystem::path& path);

}  // namespace tb
