#include "machine/clock.h"

#include <cstdint>

#include "support/stopwatch.h"

namespace tb {
namespace {

constexpr int kCyclesPerLap = 192;

// The whole loop is assembly, so that its length does not depend on the optimizer.
void run_dependent_chain(int64_t laps) {
  uint32_t value = 3;
#if defined(__x86_64__)
  // A 32-bit imul takes three cycles on every Core, Atom since Silvermont, and Zen.
  asm volatile("1:\n.rept 64\nimul %0, %0\n.endr\ndec %1\njnz 1b"
               : "+r"(value), "+r"(laps)
               :
               : "cc");
#else
  // Arm's multipliers differ, but adding two registers takes one cycle on all its cores.
  asm volatile("1:\n.rept 192\nadd %w0, %w0, %w0\n.endr\nsubs %1, %1, #1\nb.ne 1b"
               : "+r"(value), "+r"(laps)
               :
               : "cc");
#endif
}

}  // namespace

double sample_clock_ghz() {
  constexpr int64_t kLaps = 1500;
  const Stopwatch stopwatch;
  run_dependent_chain(kLaps);
  return kLaps * kCyclesPerLap / stopwatch.seconds() / 1e9;
}

}  // namespace tb
