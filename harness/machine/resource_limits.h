// How much CPU time and memory the system and its cgroups, v1 or v2, grant this process.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "machine/system_files.h"

namespace tb {

// The folders of those cgroups, this process's and the ones above it, that set a quota.
std::vector<std::string> cgroups_with_cpu_quota(const SystemFiles& files);

// In CPUs: the tightest of this process's cgroup and those above it.
std::optional<double> cpu_quota(const SystemFiles& files);

// What can be allocated without swapping and within every cgroup's limit.
size_t available_memory(const SystemFiles& files);

}  // namespace tb
