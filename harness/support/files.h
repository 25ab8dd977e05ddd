// Whole files, and the folders that belong to the program.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

// Where the files that a run knows by name alone are on this machine.
using FilePaths = std::map<std::string, std::filesystem::path>;

// Throws InputError, naming the file, if it cannot be read or has more than `most_bytes`.
std::string read_file(const std::filesystem::path& path, size_t most_bytes = SIZE_MAX);
void refuse_larger_file(const std::filesystem::path& path, size_t bytes, size_t most_bytes);

// A file of lines "<key> <value>". Empty if there is no such file.
std::map<std::string, std::string> read_entries(const std::filesystem::path& path);

// A reader sees the old content or the new, never a part.
void replace_file(const std::filesystem::path& path, std::string_view content);

// Removes what `replace_file(path)` left behind in processes that were killed.
void remove_drafts(const std::filesystem::path& path);

// If it throws, the file may have gained the first part of `content`.
void append_to_file(const std::filesystem::path& path, std::string_view content);

// Writes all of `bytes`, or throws naming `what`.
void write_all(int descriptor, std::string_view bytes, const std::string& what);

// Empty if the variable is not set.
std::string environment(const char* name);

std::filesystem::path program_path();

// The executable that a name means, as a shell would find it; empty if there is none.
std::filesystem::path find_program(const std::string& name);

// The folders of PATH.
std::vector<std::string> program_folders();

// Both are found relative to the program.
std::filesystem::path module_dir();
std::filesystem::path data_dir();

// Those of the harness's sources that the program compiles against a user's llama.cpp.
inline std::filesystem::path harness_sources() { return data_dir() / "harness"; }

}  // namespace tb
