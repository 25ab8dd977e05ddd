#include "ggml/foreign_threads.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

namespace tb {
namespace {

TEST(ForeignThreads, HoldsASpinningThreadAndLetsItGoOn) {
  std::atomic<int64_t> spins = 0;
  std::jthread spinner;
  ForeignThreads team;
  team.recruit([&] {
    spinner = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) ++spins;
    });
  });
  EXPECT_EQ(team.members().size(), 1);
  for (int round = 0; round < 5; ++round) {
    team.hold();
    const int64_t held_at = spins;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    EXPECT_EQ(spins, held_at);
    team.release();
    while (spins == held_at) std::this_thread::yield();
  }
}

TEST(ForeignThreads, DoesNotWaitForAThreadThatHasEnded) {
  std::jthread brief;
  ForeignThreads team;
  team.recruit([&] {
    brief = std::jthread([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  });
  brief.join();
  team.hold();
  EXPECT_TRUE(team.members().empty());
}

}  // namespace
}  // namespace tb
