// Reading /proc and /sys.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

// Gives the text of a file under /proc or /sys, and an empty one if there is no such file.
using SystemFiles = std::function<std::string(const std::string& path)>;

std::string read_system_file(const std::string& path);

// In the system's order. Empty if the folder cannot be read.
std::vector<std::filesystem::path> entries_of(const std::filesystem::path& folder);

// The kernel ids of a process's threads, the oldest first.
std::vector<int> threads_of(int pid);

// Those fields of a thread's file "stat" that follow its name. The first is its state.
std::vector<std::string> stat_fields(std::string_view stat);

// Nothing for "max" and "-1", which is how cgroups spell no limit.
std::optional<uint64_t> leading_number(std::string_view text);

// From a table of lines such as "inactive_file 4096" or "MemAvailable: 12 kB".
std::optional<uint64_t> table_entry(std::string_view table, std::string_view key);

}  // namespace tb
