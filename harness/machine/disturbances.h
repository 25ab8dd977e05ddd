// What the system does to threads while they are timed.
#pragma once

#include <sys/resource.h>

#include <cstdint>
#include <string>
#include <vector>

#include "machine/system_files.h"

namespace tb {

// It needs no privilege, unlike perf's events for migrations and preemptions.
class DisturbanceWatch {
 public:
  // Faults and preemptions are counted for the whole process, in one system call however many
  // threads there are. Its other threads must therefore be asleep.
  explicit DisturbanceWatch(const std::vector<int>& thread_ids,
                            SystemFiles files = read_system_file);

  void start();

  // Those of "migration", "throttling", "preemption" and "page_faults" that hit since `start`.
  [[nodiscard]] std::vector<std::string> stop() const;

 private:
  // Each field changes when the disturbance of its name occurs.
  struct Marks {
    std::vector<uint64_t> migration;
    uint64_t throttling = 0;
  };

  [[nodiscard]] Marks read_marks() const;

  SystemFiles files_;
  std::vector<std::string> movable_threads_;  // their folders under /proc
  std::vector<std::string> quota_files_;
  std::vector<std::string> thermal_files_;
  Marks before_;
  rusage usage_before_{};
};

}  // namespace tb
