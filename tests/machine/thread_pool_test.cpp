#include "machine/thread_pool.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "machine/affinity.h"
#include "machine/asleep.h"

namespace tb {
namespace {

// Works on any machine, because threads may share a CPU.
std::vector<int> cpus_for(int threads) {
  std::vector<int> cpus(threads);
  for (int i = 0; i < threads; ++i) cpus[i] = original_affinity()[i % original_affinity().size()];
  return cpus;
}

TEST(ThreadPool, RunsOnceOnEachThreadWhereItIsPinned) {
  const std::vector<int> cpus = cpus_for(3);
  ThreadPool pool(cpus);
  std::vector<int> ids(3);
  std::vector<std::vector<int>> masks(3);
  pool.run([&](int thread) {
    ids[thread] += gettid();
    masks[thread] = current_affinity();
  });
  EXPECT_EQ(ids, pool.thread_ids());
  EXPECT_EQ(ids[0], gettid());
  for (int thread = 0; thread < 3; ++thread) EXPECT_EQ(masks[thread], std::vector{cpus[thread]});
}

// Plain integers, so that ThreadSanitizer sees any missing order between dispatches.
TEST(ThreadPool, DoesEveryTaskExactlyOnceAcrossParking) {
  for (const int threads : {1, 2, 3}) {
    ThreadPool pool(cpus_for(threads));
    for (const int count : {0, 1, 2, 3, 4, 1000}) {
      std::vector<int> visits(count);
      for (int round = 0; round < 10; ++round) {
        pool.for_each(count, [&](int64_t task, int) { ++visits.at(task); });
        if (round % 3 == 0) pool.park();
      }
      EXPECT_EQ(std::ranges::count(visits, 10), count) << threads << " threads";
    }
  }
}

TEST(ThreadPool, ParkedWorkersSleep) {
  ThreadPool pool(cpus_for(2));
  pool.run([](int) {});
  pool.park();
  pool.park();
  EXPECT_TRUE(falls_asleep(pool.thread_ids()[1]));
}

TEST(ThreadPool, TheCallerGetsItsMaskBackInWhateverOrderPoolsEnd) {
  const std::vector<int> last = {original_affinity().back()};
  std::optional<ThreadPool> older(cpus_for(1));
  std::optional<ThreadPool> newer(last);
  older.reset();
  EXPECT_EQ(current_affinity(), last);
  newer.reset();
  EXPECT_EQ(current_affinity(), original_affinity());
}

TEST(ThreadPool, RefusesACpuThatIsNotThere) {
  EXPECT_THAT([] { const ThreadPool pool({original_affinity().front(), 8191}); },
              testing::ThrowsMessage<std::system_error>(testing::HasSubstr("CPU 8191")));
  EXPECT_EQ(current_affinity(), original_affinity());
}

}  // namespace
}  // namespace tb
