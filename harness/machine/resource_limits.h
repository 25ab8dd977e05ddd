// How much CPU time and memory the system and its cgroups, v1 or v2, grant this process.
#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

namespace tb {

// Gives the text of a file under /proc or /sys, and an empty one if there is no such file.
using SystemFiles = std::function<std::string(const std::string& path)>;

std::string read_system_file(const std::string& path);

// In CPUs: the tightest of this process's cgroup and those above it.
std::optional<double> cpu_quota(const SystemFiles& files);

// What can be allocated without swapping and within every cgroup's limit.
size_t available_memory(const SystemFiles& files);

}  // namespace tb
