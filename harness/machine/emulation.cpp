#include "machine/emulation.h"

#include <algorithm>

#include "machine/clock.h"
#include "machine/cpu.h"
#include "support/stopwatch.h"
#include "support/text.h"

namespace tb {
namespace {

// Of multiplications of four floats that do not depend on each other.
double sample_multiplications_per_ns() {
  constexpr int64_t kLaps = 200;
  int64_t laps = kLaps;
  const Stopwatch stopwatch;
#ifdef __x86_64__
  asm volatile(
      "xorps %%xmm0, %%xmm0\n"
      "1:\n.rept 64\nmovaps %%xmm0, %%xmm1\nmulps %%xmm0, %%xmm1\n.endr\ndec %0\njnz 1b"
      : "+r"(laps)
      :
      : "xmm0", "xmm1", "cc");
#else
  asm volatile(
      "movi v0.4s, #0\n"
      "1:\n.rept 64\nfmul v1.4s, v0.4s, v0.4s\n.endr\nsubs %0, %0, #1\nb.ne 1b"
      : "+r"(laps)
      :
      : "v0", "v1", "cc");
#endif
  return kLaps * 64 / stopwatch.seconds() / 1e9;
}

// An emulator may name any CPU, and on Arm nothing tells it from a hypervisor. But it computes
// floats one by one in software, where real cores take a cycle or two for a vector.
bool multiplies_in_software() {
  constexpr double kMostCycles = 10;
  constexpr int kSamples = 10;
  double ghz = 0;
  double rate = 0;
  for (int i = 0; i < kSamples; ++i) {
    ghz = std::max(ghz, sample_clock_ghz());
    rate = std::max(rate, sample_multiplications_per_ns());
  }
  return ghz > kMostCycles * rate;
}

}  // namespace

bool is_emulated() {
  // Rosetta translates to real vectors, but has a name of its own.
  static const bool emulated = host_cpu().hypervisor == "QEMU" ||
                               host_cpu().name.starts_with("VirtualApple") ||
                               multiplies_in_software();
  return emulated;
}

bool is_wsl2(const SystemFiles& files) {
  return lower_case(files("/proc/sys/kernel/osrelease")).find("microsoft") != std::string::npos;
}

}  // namespace tb
