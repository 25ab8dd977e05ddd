#include <gtest/gtest.h>

#include "machine/affinity.h"
#include "machine/thread_pool.h"

namespace tb {
namespace {

// A race on purpose, which ThreadSanitizer must report.
TEST(Race, TwoThreadsWriteOneInteger) {
  ThreadPool pool({original_affinity().front(), original_affinity().back()});
  int64_t writes = 0;
  for (int round = 0; round < 100; ++round) pool.run([&](int) { ++writes; });
  EXPECT_GE(writes, 100);
}

}  // namespace
}  // namespace tb
