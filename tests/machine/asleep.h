#pragma once

#include <string>
#include <thread>

#include "machine/system_files.h"
#include "support/stopwatch.h"

namespace tb {

// A thread may take a moment to reach its sleep, but one that spins never does.
inline bool falls_asleep(int thread) {
  const std::string path = "/proc/self/task/" + std::to_string(thread) + "/stat";
  for (const Stopwatch waited; waited.seconds() < 10; std::this_thread::yield()) {
    if (read_system_file(path).find(") S ") != std::string::npos) return true;
  }
  return false;
}

}  // namespace tb
