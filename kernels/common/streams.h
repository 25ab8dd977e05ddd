// How kernels read weights that come from memory. docs/peers.md has the measurements.
#pragma once

#include "tiers/vector.h"

namespace tb::streams {

// Prefetch distances in bytes. At 0 a line is asked for as it is read, which does nothing.
struct Ahead {
  int64_t into_l1 = 0;
  int64_t into_l2 = 0;
};

// Every line must be asked for, and in order: with gaps the hardware loses the stream.
template <bool kIntoL2 = true, class Part>
TB_INLINE void fetch_ahead_of(const Part& part, Ahead ahead) {
#pragma GCC unroll 64
  for (size_t line = 0; line < sizeof part; line += 64) {
    const char* at = reinterpret_cast<const char*>(&part) + line;
    if constexpr (kIntoL2) __builtin_prefetch(at + ahead.into_l2, 0, 2);
    __builtin_prefetch(at + ahead.into_l1);
  }
}

// Brings other weights into L2 at a fraction of the pace at which those at hand are read.
struct Trickle {
  const char* at = nullptr;
  int64_t bytes_per_step = 0;

  TB_INLINE void step() {
#pragma GCC unroll 1
    for (int64_t line = 0; line < bytes_per_step; line += 64) __builtin_prefetch(at + line, 0, 2);
    at += bytes_per_step;
  }
};

}  // namespace tb::streams
