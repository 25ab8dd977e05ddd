// How kernels read weights that come from memory. docs/peers.md has the measurements.
#pragma once

#include "tiers/vector.h"

namespace tb::streams {

// Prefetch distances in bytes. 0 asks for nothing.
struct Ahead {
  int into_l1 = 0;
  int into_l2 = 0;
};

// One stream leaves a core far short of what DRAM can deliver. The AVX-512 tiers were tuned on
// Zen 4, which wants each line asked for twice. No archived run backs the others.
#if defined(__aarch64__)
inline constexpr bool kInTwoStages = false;
#else
inline constexpr bool kInTwoStages = simd::kRegisters == 32;
#endif

// How many streams one or two tokens read.
constexpr int count_for(int tokens) {
  if (tokens > 1) return 2;
  return kInTwoStages ? 3 : 4;
}

// For each of several streams of weights with so many bits.
constexpr Ahead ahead_of(int streams, int bits) {
  if (!kInTwoStages) return {.into_l1 = 2048 / streams};
  const bool far = bits == 5 || bits == 6 || (bits <= 2 && streams == 2);
  return far ? Ahead{512, 8192} : Ahead{256, 1536};
}

// For a single stream, which a Trickle brings into L2 at least kSingleAhead bytes early.
inline constexpr Ahead kFromCache = {.into_l1 = 1024};
inline constexpr int kSingleAhead = 8192;

// Every line must be asked for, and in order: with gaps the hardware loses the stream.
template <Ahead kAhead, class Part>
TB_INLINE void fetch_ahead_of(const Part& part) {
#pragma GCC unroll 64
  for (size_t line = 0; line < sizeof part; line += 64) {
    const char* at = reinterpret_cast<const char*>(&part) + line;
    if constexpr (kAhead.into_l2 > 0) __builtin_prefetch(at + kAhead.into_l2, 0, 2);
    if constexpr (kAhead.into_l1 > 0) __builtin_prefetch(at + kAhead.into_l1);
  }
}

// Brings other weights into L2 at a fraction of the pace at which those at hand are read.
struct Trickle {
  const char* at = nullptr;
  int64_t bytes_per_line = 0;

  template <class Part>
  TB_INLINE void while_reading(const Part& part) {
#pragma GCC unroll 64
    for (size_t line = 0; line < sizeof part; line += 64, at += bytes_per_line) {
      __builtin_prefetch(at, 0, 2);
    }
  }
};

}  // namespace tb::streams
