#include "machine/disturbances.h"

#include <fmt/format.h>
#include <unistd.h>

#include <utility>

#include "machine/affinity.h"
#include "machine/resource_limits.h"

namespace tb {
namespace {

// The thread's migrations; or, where the kernel does not show them, the CPU that it last ran on.
uint64_t migration_mark(const SystemFiles& files, const std::string& thread) {
  if (const auto count = table_entry(files(thread + "/sched"), "se.nr_migrations")) return *count;
  constexpr size_t kCpuAfterName = 36;
  const std::vector<std::string> fields = stat_fields(files(thread + "/stat"));
  return fields.size() > kCpuAfterName ? leading_number(fields[kCpuAfterName]).value_or(0) : 0;
}

}  // namespace

DisturbanceWatch::DisturbanceWatch(const std::vector<int>& thread_ids, SystemFiles files)
    : files_(std::move(files)) {
  // A pinned thread moves only if the process's CPUs are changed. That moves the calling thread
  // too, so the other pinned ones need no watching.
  for (const int id : thread_ids) {
    std::string folder = fmt::format("/proc/{0}/task/{0}", id);
    const bool alive = !files_(folder + "/stat").empty();
    if (alive && (id == gettid() || current_affinity(id).size() > 1)) {
      movable_threads_.push_back(std::move(folder));
    }
  }
  for (const auto& [folder, quota] : cpu_quotas(files_))
    quota_files_.push_back(folder + "/cpu.stat");
  for (const char* scope : {"core", "package"}) {
    std::string path =
        fmt::format("/sys/devices/system/cpu/cpu{}/thermal_throttle/{}_throttle_count",
                    current_affinity().front(), scope);
    if (!files_(path).empty()) thermal_files_.push_back(std::move(path));
  }
}

DisturbanceWatch::Marks DisturbanceWatch::read_marks() const {
  Marks marks;
  for (const std::string& thread : movable_threads_) {
    marks.migration.push_back(migration_mark(files_, thread));
  }
  for (const std::string& path : quota_files_) {
    marks.throttling += table_entry(files_(path), "nr_throttled").value_or(0);
  }
  for (const std::string& path : thermal_files_) {
    marks.throttling += leading_number(files_(path)).value_or(0);
  }
  return marks;
}

// Reading files can fault too, so the usage is read last here and first in `stop`.
void DisturbanceWatch::start() {
  before_ = read_marks();
  getrusage(RUSAGE_SELF, &usage_before_);
}

std::vector<std::string> DisturbanceWatch::stop() const {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  const Marks after = read_marks();
  std::vector<std::string> hits;
  if (after.migration != before_.migration) hits.emplace_back("migration");
  if (after.throttling != before_.throttling) hits.emplace_back("throttling");
  if (usage.ru_nivcsw != usage_before_.ru_nivcsw) hits.emplace_back("preemption");
  if (usage.ru_minflt != usage_before_.ru_minflt || usage.ru_majflt != usage_before_.ru_majflt)
    hits.emplace_back("page_faults");
  return hits;
}

}  // namespace tb
