// Rounding of counts and sizes.
#pragma once

#include <unistd.h>

#include <cstddef>

namespace tb::sizes {

// Kernels are promised this alignment, and threads should not share a line.
inline constexpr size_t kLine = 64;

inline size_t page_bytes() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

template <class T>
constexpr T divide_up(T value, T unit) {
  return (value + unit - 1) / unit;
}

template <class T>
constexpr T round_up(T value, T unit) {
  return divide_up(value, unit) * unit;
}

}  // namespace tb::sizes
