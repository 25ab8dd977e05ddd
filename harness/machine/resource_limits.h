// How much CPU time and memory the system and its cgroups, v1 or v2, grant this process.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

// Gives the text of a file under /proc or /sys, and an empty one if there is no such file.
using SystemFiles = std::function<std::string(const std::string& path)>;

std::string read_system_file(const std::string& path);

// Nothing for "max" and "-1", which is how cgroups spell no limit.
std::optional<uint64_t> leading_number(std::string_view text);

// From a table of lines such as "inactive_file 4096" or "MemAvailable: 12 kB".
std::optional<uint64_t> table_entry(std::string_view table, std::string_view key);

// The folders of those cgroups, this process's and the ones above it, that set a quota.
std::vector<std::string> cgroups_with_cpu_quota(const SystemFiles& files);

// In CPUs: the tightest of this process's cgroup and those above it.
std::optional<double> cpu_quota(const SystemFiles& files);

// What can be allocated without swapping and within every cgroup's limit.
size_t available_memory(const SystemFiles& files);

}  // namespace tb
