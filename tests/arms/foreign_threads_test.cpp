#include "ggml/foreign_threads.h"

#include <gtest/gtest.h>

#include <chrono>
#include <thread>

namespace tb {
namespace {

TEST(ForeignThreads, HoldsASpinningThreadAndLetsItGoOn) {
  std::atomic<int64_t> spins = 0;
  std::jthread spinner;
  ForeignThreads foreign;
  foreign.add_started_by([&] {
    spinner = std::jthread([&](const std::stop_token& stop) {
      while (!stop.stop_requested()) ++spins;
    });
  });
  EXPECT_EQ(foreign.members().size(), 1);
  for (int round = 0; round < 5; ++round) {
    foreign.hold();
    const int64_t held_at = spins;
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    EXPECT_EQ(spins, held_at);
    foreign.release();
    while (spins == held_at) std::this_thread::yield();
  }
}

TEST(ForeignThreads, DoesNotWaitForAThreadThatHasEnded) {
  std::jthread brief;
  ForeignThreads foreign;
  foreign.add_started_by([&] {
    brief = std::jthread([] { std::this_thread::sleep_for(std::chrono::milliseconds(20)); });
  });
  brief.join();
  foreign.hold();
  EXPECT_TRUE(foreign.members().empty());
}

}  // namespace
}  // namespace tb
