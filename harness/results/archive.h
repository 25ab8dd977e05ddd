// A run's folder: run.json, the samples, and verdicts.json.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "results/run.h"

namespace tb {

inline constexpr const char* kRunFile = "run.json";

// Throws InputError if a later tierbench wrote this run.json.
void check_schema(const Json& json);

// Accepts the folder or a file in it. Throws InputError, naming the file, for a damaged run or
// a newer schema. A last line that an interruption cut short is ignored.
Run load_run(const std::filesystem::path& path);

std::filesystem::path run_folder(const std::filesystem::path& path);

bool holds_run(const std::filesystem::path& folder);

// Samples count too, though they have lost their run.json.
bool holds_part_of_run(const std::filesystem::path& folder);

// Writes run.json and verdicts.json, and compresses the samples of a complete run.
void save_run(const Run& run, const std::filesystem::path& folder);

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

// The files that an unfinished run still needs, with their hashes and the program's. Both leave
// the folder when the run completes.
void save_file_paths(const FilePaths& files, const std::filesystem::path& folder);
FilePaths load_file_paths(const std::filesystem::path& folder);

// Throws InputError if one of those files is gone, or if it or the program has changed.
void check_files_unchanged(const std::filesystem::path& folder);

}  // namespace tb
