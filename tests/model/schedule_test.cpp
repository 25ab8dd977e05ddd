#include "model/schedule.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "model/routing.h"
#include "support/random.h"

namespace tb::test {
namespace {

TEST(Schedule, CoversEveryRowOnceAndKeepsToGranules) {
  Random random(1);
  const auto up_to = [&](int most) { return static_cast<int64_t>(random.below(most)) + 1; };
  Schedule schedule;
  for (int trial = 0; trial < 500; ++trial) {
    std::vector<Schedule::Job> jobs(up_to(6));
    for (Schedule::Job& job : jobs) job = {up_to(3000), up_to(40), up_to(33)};
    schedule.plan(jobs, static_cast<int>(up_to(64)));
    std::vector<int64_t> done(jobs.size());
    for (int64_t task = 0; task < schedule.tasks(); ++task) {
      for (const Schedule::Piece& piece : schedule.task(task)) {
        ASSERT_EQ(piece.row_begin, done[piece.job]);
        ASSERT_EQ(piece.row_begin % jobs[piece.job].granule, 0);
        ASSERT_GT(piece.row_end, piece.row_begin);
        done[piece.job] = piece.row_end;
      }
    }
    for (size_t job = 0; job < jobs.size(); ++job) ASSERT_EQ(done[job], jobs[job].rows);
  }
}

TEST(Schedule, GivesPrefillHundredsOfRows) {
  Schedule schedule;
  schedule.plan(std::vector<Schedule::Job>{{8192, 512, 32}}, 4);
  EXPECT_GT(schedule.tasks(), 4);
  for (int64_t task = 0; task < schedule.tasks(); ++task) {
    EXPECT_GE(schedule.task(task)[0].row_end - schedule.task(task)[0].row_begin, 256);
  }
}

// Plays the tasks through: each goes to the thread that is free first.
TEST(Schedule, KeepsThreadsBusyWithUnevenExperts) {
  std::vector<int64_t> counts = zipf_routing(128, 8, 256, 1.2, 1).tokens_per_expert();
  std::ranges::sort(counts, std::greater());
  std::vector<Schedule::Job> jobs;
  for (const int64_t tokens : counts) {
    if (tokens > 0) jobs.push_back({2048, tokens, 8});
  }
  for (const int threads : {2, 6, 32}) {
    Schedule schedule;
    schedule.plan(jobs, threads);
    std::vector<int64_t> busy(threads);
    for (int64_t task = 0; task < schedule.tasks(); ++task) {
      int64_t& earliest = *std::ranges::min_element(busy);
      for (const Schedule::Piece& piece : schedule.task(task)) {
        earliest += (piece.row_end - piece.row_begin) * (jobs[piece.job].tokens + 2);
      }
    }
    EXPECT_GT(std::ranges::min(busy), std::ranges::max(busy) * 85 / 100) << threads;
  }
}

TEST(Schedule, CutsOnlyListsWhoseTablesOutweighTheWeights) {
  tb_kernel kernel = {
      .packed_bytes = [](int64_t rows, int64_t k) -> size_t { return rows * k / 8; },
      .pack = [](const void*, int64_t, int64_t, void*) {},
      .prepared_bytes = [](int64_t n, int64_t k) -> size_t { return 17 * n * k; },
      .prepare = [](tb_tokens, int64_t, int64_t, int64_t, void*) {},
      .tile_tokens = 2};
  EXPECT_EQ(Schedule::longest_in_cache(kernel, 2048, 2048, 256), 8);
  EXPECT_EQ(Schedule::longest_in_cache(kernel, 2048, 53248, 256), 2);
  EXPECT_EQ(Schedule::longest_in_cache(kernel, 64, 2048, 7), 7);
  EXPECT_EQ(Schedule::longest_in_cache(kernel, 151936, 2048, 256), 256);
  kernel.prepared_bytes = [](int64_t n, int64_t k) -> size_t { return n * k; };
  EXPECT_EQ(Schedule::longest_in_cache(kernel, 2048, 2048, 256), 256);
}

}  // namespace
}  // namespace tb::test
