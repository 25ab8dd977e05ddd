// How much CPU time and memory the system, cgroups (v1 or v2) and `ulimit` grant this process.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>

#include "machine/system_files.h"

namespace tb {

// In CPUs, by the folder of each cgroup that sets one: this process's, or one above it.
std::map<std::string, double> cpu_quotas(const SystemFiles& files);

// The tightest of them.
std::optional<double> cpu_quota(const SystemFiles& files);

// What can be allocated without swapping and within every cgroup's limit.
size_t available_memory(const SystemFiles& files);

// What `ulimit -v`, which batch systems set, still lets this process map, touched or not. Nothing
// without that limit.
std::optional<size_t> address_space_left();

// What an allocation can count on: the less of those two.
size_t usable_memory();

// Why an allocation fails: "too little memory", or that address space has run out.
std::string memory_shortage();

}  // namespace tb
