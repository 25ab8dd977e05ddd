// How a panel kernel reads its weights. Each tuning is a kernel of its own, on the same code and
// layout, so that a race can tell which suits a CPU.
#pragma once

#include "common/streams.h"

namespace tb::panel {

inline constexpr int kNever = INT32_MAX;

// The most streams that one token has registers for. Two tokens have registers for two.
#if defined(__aarch64__)
inline constexpr int kMostStreams = 4;
#else
inline constexpr int kMostStreams = simd::kRegisters == 32 ? 3 : 4;
#endif

// For a single stream that a Trickle brings into L2.
inline constexpr streams::Ahead kBesideTrickle = {.into_l1 = 1024, .into_l2 = 8192};

struct Reading {
  int streams;  // groups of rows that are read side by side: 1, 2 or kMostStreams
  streams::Ahead ahead;
};

struct Tuning {
  Reading one_token;
  Reading two_tokens;
  streams::Ahead few_tokens;  // for more, but fewer than the usual tile
  int unpack_from;            // so many tokens repay unpacking the weights to bytes
};

// Several streams. With AVX-512 each line is asked for twice, as Zen 4 wants it.
constexpr Tuning near_tuning(int bits, int unpack_from) {
  const auto reading = [&](int streams) -> Reading {
    if (kMostStreams == 4) return {streams, {.into_l1 = 2048 / streams}};
    const bool far = bits == 5 || bits == 6 || (bits <= 2 && streams == 2);
    return {streams, far ? streams::Ahead{512, 8192} : streams::Ahead{256, 1536}};
  };
  return {reading(kMostStreams), reading(2), kBesideTrickle, unpack_from};
}

// Few streams, fetched far ahead and straight into L1, as Zen 5 wants it. Short codes need two, or
// the chains of additions would be too few to keep up with memory.
constexpr Tuning far_tuning(int bits, int unpack_from) {
  constexpr Reading kOne = {1, {.into_l1 = 7168}};
  constexpr Reading kTwo = {2, {.into_l1 = 3584}};
  return {bits <= 3 ? kTwo : kOne, kOne, kOne.ahead, unpack_from};
}

}  // namespace tb::panel
