#include "machine/resource_limits.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <vector>

#include "support/text.h"

namespace tb {
namespace {

bool lists(std::string_view names, const std::string& name) {
  return std::ranges::count(split(names, ","), name) > 0;
}

// This process's cgroup in the v1 hierarchy of `controller`, or in the v2 one if that is empty.
std::optional<std::string> own_cgroup(const SystemFiles& files, const std::string& controller) {
  for (const std::string& line : split(files("/proc/self/cgroup"), "\n")) {
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string::npos) continue;
    const std::string names = line.substr(first + 1, second - first - 1);
    if (names == controller || lists(names, controller)) return line.substr(second + 1);
  }
  return {};
}

// The folders of this process's cgroups, and of all above them, in which `controller` may set
// limits.
std::vector<std::string> cgroup_folders(const SystemFiles& files, const std::string& controller) {
  std::vector<std::string> folders;
  for (const std::string& line : split(files("/proc/self/mountinfo"), "\n")) {
    // id parent device root mount-point options... - type source options
    const std::vector<std::string> fields = split(line, " ");
    if (fields.size() < 10) continue;
    const std::string& type = fields[fields.size() - 3];
    const bool is_v1 = type == "cgroup" && lists(fields.back(), controller);
    if (!is_v1 && type != "cgroup2") continue;
    const std::optional<std::string> own = own_cgroup(files, is_v1 ? controller : "");
    if (!own) continue;

    // A container mounts only its own part of the hierarchy.
    folders.push_back(fields[4]);
    for (const auto& part : std::filesystem::path(*own).lexically_relative(fields[3])) {
      if (part == "." || part == "..") break;
      folders.push_back(folders.back() + "/" + part.string());
    }
  }
  return folders;
}

std::optional<double> quota_in(const SystemFiles& files, const std::string& folder) {
  std::vector<std::string> words = split(files(folder + "/cpu.max"), " ");
  if (words.size() != 2) {
    words = {files(folder + "/cpu.cfs_quota_us"), files(folder + "/cpu.cfs_period_us")};
  }
  const std::optional<uint64_t> quota = leading_number(words[0]);
  const uint64_t period = leading_number(words[1]).value_or(0);
  if (!quota || period == 0) return {};
  return static_cast<double>(*quota) / static_cast<double>(period);
}

// A cgroup's usage includes its page cache, which gives way on demand.
uint64_t headroom_in(const SystemFiles& files, const std::string& folder) {
  const std::string v1_limit = files(folder + "/memory.limit_in_bytes");
  const bool is_v1 = !v1_limit.empty();
  const std::optional<uint64_t> limit =
      leading_number(is_v1 ? v1_limit : files(folder + "/memory.max"));
  if (!limit) return UINT64_MAX;

  const uint64_t usage =
      leading_number(files(folder + (is_v1 ? "/memory.usage_in_bytes" : "/memory.current")))
          .value_or(0);
  const std::string statistics = files(folder + "/memory.stat");
  const std::string prefix = is_v1 ? "total_" : "";
  const uint64_t cache = table_entry(statistics, prefix + "active_file").value_or(0) +
                         table_entry(statistics, prefix + "inactive_file").value_or(0);
  return *limit - std::min(*limit, usage - std::min(usage, cache));
}

}  // namespace

std::vector<std::string> cgroups_with_cpu_quota(const SystemFiles& files) {
  std::vector<std::string> folders = cgroup_folders(files, "cpu");
  std::erase_if(folders, [&](const std::string& folder) { return !quota_in(files, folder); });
  return folders;
}

std::optional<double> cpu_quota(const SystemFiles& files) {
  std::optional<double> tightest;
  for (const std::string& folder : cgroup_folders(files, "cpu")) {
    const std::optional<double> quota = quota_in(files, folder);
    if (quota && (!tightest || *quota < *tightest)) tightest = quota;
  }
  return tightest;
}

size_t available_memory(const SystemFiles& files) {
  uint64_t bytes = table_entry(files("/proc/meminfo"), "MemAvailable").value_or(0) * 1024;
  for (const std::string& folder : cgroup_folders(files, "memory")) {
    bytes = std::min(bytes, headroom_in(files, folder));
  }
  return bytes;
}

}  // namespace tb
