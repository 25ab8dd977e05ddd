#include "machine/resource_limits.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <algorithm>
#include <ranges>

#include "support/sizes.h"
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

// A cgroup's usage includes its page cache, which the kernel frees when memory is needed.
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

std::optional<size_t> address_space_limit() {
  rlimit limit{};
  if (getrlimit(RLIMIT_AS, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return {};
  return limit.rlim_cur;
}

}  // namespace

std::map<std::string, double> cpu_quotas(const SystemFiles& files) {
  std::map<std::string, double> quotas;
  for (const std::string& folder : cgroup_folders(files, "cpu")) {
    std::vector<std::string> words = split(files(folder + "/cpu.max"), " ");
    if (words.size() != 2)
      words = {files(folder + "/cpu.cfs_quota_us"), files(folder + "/cpu.cfs_period_us")};
    const std::optional<uint64_t> quota = leading_number(words[0]);
    const uint64_t period = leading_number(words[1]).value_or(0);
    if (quota && period > 0)
      quotas[folder] = static_cast<double>(*quota) / static_cast<double>(period);
  }
  return quotas;
}

std::optional<double> cpu_quota(const SystemFiles& files) {
  const std::map<std::string, double> quotas = cpu_quotas(files);
  return quotas.empty() ? std::nullopt
                        : std::optional(std::ranges::min(std::views::values(quotas)));
}

size_t available_memory(const SystemFiles& files) {
  uint64_t bytes = table_entry(files("/proc/meminfo"), "MemAvailable").value_or(0) * 1024;
  for (const std::string& folder : cgroup_folders(files, "memory")) {
    bytes = std::min(bytes, headroom_in(files, folder));
  }
  return bytes;
}

std::optional<size_t> address_space_left() {
  const std::optional<size_t> limit = address_space_limit();
  if (!limit) return {};
  const size_t pages = leading_number(read_system_file("/proc/self/statm")).value_or(0);
  return *limit - std::min(*limit, pages * sizes::page_bytes());
}

size_t usable_memory() {
  return std::min(available_memory(read_system_file), address_space_left().value_or(SIZE_MAX));
}

std::string memory_shortage() {
  const std::optional<size_t> limit = address_space_limit();
  if (!limit || *limit > available_memory(read_system_file)) return "too little memory";
  return fmt::format("too little address space (`ulimit -v` allows {})",
                     format_bytes(static_cast<double>(*limit)));
}

}  // namespace tb
