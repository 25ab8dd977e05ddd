#include "machine/cache_flush.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "machine/emulation.h"
#include "support/random.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

// Each load waits for the one before, and memory takes tens of times as long as a cache.
TEST(CacheFlush, AChainOfLoadsThenWaitsForMemory) {
  if (!can_flush_caches() || is_emulated()) GTEST_SKIP() << "this CPU has no clflushopt";
  constexpr size_t kLines = 256;
  constexpr size_t kStride = 64;  // so that no line brings a neighbour along
  std::vector<size_t> order(kLines);
  std::iota(order.begin(), order.end(), 0);
  Random(1).shuffle(order);
  std::vector<size_t> next(kLines * kStride);
  for (size_t i = 0; i < kLines; ++i) next[order[i] * kStride] = order[(i + 1) % kLines] * kStride;

  const auto quickest_lap = [&](bool flushed) {
    double quickest = 1;
    for (int lap = 0; lap < 20; ++lap) {
      if (flushed) flush_from_caches(std::as_bytes(std::span(next)));
      const Stopwatch stopwatch;
      volatile size_t at = 0;
      for (size_t i = 0; i < kLines; ++i) at = next[at];
      quickest = std::min(quickest, stopwatch.seconds());
    }
    return quickest;
  };
  EXPECT_GT(quickest_lap(true), 2 * quickest_lap(false));
}

}  // namespace
}  // namespace tb
