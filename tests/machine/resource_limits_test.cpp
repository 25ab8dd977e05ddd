#include "machine/resource_limits.h"

#include <gtest/gtest.h>

#include <map>

namespace tb {
namespace {

SystemFiles system_with(std::map<std::string, std::string> files) {
  files["/proc/meminfo"] = "MemTotal:  9000 kB\nMemAvailable:    8000 kB\n";
  return [files](const std::string& path) { return files.contains(path) ? files.at(path) : ""; };
}

TEST(ResourceLimits, WithoutCgroupsOnlyTheSystemsMemoryLimits) {
  EXPECT_EQ(cpu_quota(system_with({})), std::nullopt);
  EXPECT_EQ(available_memory(system_with({})), 8000 * 1024);
}

TEST(ResourceLimits, InV2TheTightestAncestorCountsAndPageCacheIsFree) {
  const SystemFiles files = system_with({
      {"/proc/self/mountinfo", "30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"},
      {"/proc/self/cgroup", "0::/a/b/c\n"},
      {"/cg/a/cpu.max", "150000 100000\n"},
      {"/cg/a/b/cpu.max", "400000 100000\n"},
      {"/cg/a/b/c/cpu.max", "max 100000\n"},
      {"/cg/a/memory.max", "max\n"},
      {"/cg/a/b/memory.max", "5000\n"},
      {"/cg/a/b/memory.current", "3000\n"},
      {"/cg/a/b/memory.stat", "anon 1000\ninactive_file 1500\nactive_file 500\n"},
  });
  EXPECT_EQ(cpu_quota(files), 1.5);
  EXPECT_EQ(available_memory(files), 4000);
}

TEST(ResourceLimits, InV1AContainerSeesItsOwnCgroupAtTheMountPoint) {
  const SystemFiles files = system_with({
      {"/proc/self/mountinfo",
       "1 0 0:1 /docker/x /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
       "2 0 0:2 /docker/x /cg/cpu rw - cgroup cgroup rw,cpu,cpuacct\n"
       "3 0 0:3 /docker/x /cg/memory rw - cgroup cgroup rw,memory\n"},
      {"/proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/docker/x/job\n1:memory:/docker/x\n"},
      {"/cg/cpu/cpu.cfs_quota_us", "-1\n"},
      {"/cg/cpu/cpu.cfs_period_us", "100000\n"},
      {"/cg/cpu/job/cpu.cfs_quota_us", "50000\n"},
      {"/cg/cpu/job/cpu.cfs_period_us", "100000\n"},
      {"/cg/memory/memory.limit_in_bytes", "5000\n"},
      {"/cg/memory/memory.usage_in_bytes", "3000\n"},
      {"/cg/memory/memory.stat", "inactive_file 1\ntotal_inactive_file 700\n"},
  });
  EXPECT_EQ(cpu_quota(files), 0.5);
  EXPECT_EQ(available_memory(files), 2700);
}

}  // namespace
}  // namespace tb
