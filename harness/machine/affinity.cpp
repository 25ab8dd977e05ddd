#include "machine/affinity.h"

#include <sched.h>

#include <array>

#include "support/error.h"

namespace tb {
namespace {

// The most that Linux can be configured for; one cpu_set_t holds fewer.
constexpr int kMaxCpus = 8192;
using CpuMask = std::array<cpu_set_t, kMaxCpus / CPU_SETSIZE>;

// Reads the mask before main() can pin anything.
[[maybe_unused]] const std::vector<int>& affinity_at_start = original_affinity();

}  // namespace

std::vector<int> current_affinity(int thread_id) {
  CpuMask mask{};
  if (sched_getaffinity(thread_id, sizeof mask, mask.data()) != 0) {
    throw_system_error("cannot read the CPU affinity mask");
  }
  std::vector<int> cpus;
  for (int cpu = 0; cpu < kMaxCpus; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

const std::vector<int>& original_affinity() {
  static const std::vector<int> cpus = current_affinity();
  return cpus;
}

bool set_affinity(const std::vector<int>& cpus, int thread_id) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(cpu, sizeof mask, mask.data());
  return sched_setaffinity(thread_id, sizeof mask, mask.data()) == 0;
}

}  // namespace tb
