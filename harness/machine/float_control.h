// The calling thread's floating-point control state: rounding, flushing of subnormals and traps.
// A kernel that changes it changes the results and the speed of all that runs after it.
#pragma once

#include <dlfcn.h>

#include <cstdint>
#include <string>

namespace tb {

struct FloatControl {
  uint64_t vector = 0;  // MXCSR without its exception flags, or FPCR
  uint16_t x87 = 0;

  static FloatControl current() {
    FloatControl state;
#ifdef __x86_64__
    constexpr uint32_t kExceptionFlags = 0x3f;
    state.vector = __builtin_ia32_stmxcsr() & ~kExceptionFlags;
    asm volatile("fnstcw %0" : "=m"(state.x87));
#else
    asm volatile("mrs %0, fpcr" : "=r"(state.vector));
#endif
    return state;
  }

  void restore() const {
#ifdef __x86_64__
    __builtin_ia32_ldmxcsr(static_cast<uint32_t>(vector));
    asm volatile("fldcw %0" : : "m"(x87));
#else
    asm volatile("msr fpcr, %0" : : "r"(vector));
#endif
  }

  // What to say of code that found `before` and left this; empty if they are equal.
  [[nodiscard]] std::string change_from(const FloatControl& before) const {
#ifdef __x86_64__
    constexpr uint64_t kFlushing = 0x8040;
    constexpr uint64_t kRounding = 0x6000;
#else
    constexpr uint64_t kFlushing = 0x1080001;
    constexpr uint64_t kRounding = 0xc00000;
#endif
    const uint64_t changed = vector ^ before.vector;
    if (changed == 0 && x87 == before.x87) return {};
    const std::string text = "leaves the floating-point control state changed";
    if ((changed & kFlushing) != 0) return text + " (the flushing of subnormals)";
    return (changed & kRounding) != 0 ? text + " (the rounding mode)" : text;
  }
};

// dlmopen, but the state stays: with -ffast-math, GCC links in a constructor that turns on the
// flushing of subnormals. A constructor that throws ends the process, as one that crashes does.
inline void* open_library(const char* file, Lmid_t space = LM_ID_BASE) noexcept {
  const FloatControl before = FloatControl::current();
  void* library = dlmopen(space, file, RTLD_NOW | RTLD_LOCAL);
  before.restore();
  return library;
}

}  // namespace tb
