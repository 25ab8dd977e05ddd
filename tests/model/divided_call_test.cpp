#include "model/divided_call.h"

#include <gmock/gmock.h>

#include <stdexcept>
#include <thread>

namespace tb {
namespace {

// The lumps of work that are done by the end of each part.
std::vector<int> lumps_done(const std::vector<double>& lumps, double macs, int parts) {
  int done = 0;
  DividedCall call;
  call.begin(
      [&] {
        for (const double lump : lumps) {
          ++done;
          count_work(lump);
        }
      },
      macs, parts);
  EXPECT_EQ(done, 0);
  std::vector<int> progress(parts);
  for (int& each : progress) {
    call.run_part();
    each = done;
  }
  return progress;
}

TEST(DividedCall, PartsGetLikeSharesAndTheLastGetsAllThatIsLeft) {
  EXPECT_THAT(lumps_done({1, 1, 1, 1, 1, 1}, 6, 3), testing::ElementsAre(2, 4, 6));
  EXPECT_THAT(lumps_done({3, 1, 1, 1}, 6, 3), testing::ElementsAre(1, 2, 4));
  EXPECT_THAT(lumps_done({1, 1, 1, 1, 1, 1}, 2, 2), testing::ElementsAre(1, 6));
  EXPECT_THAT(lumps_done({1}, 30, 3), testing::ElementsAre(1, 1, 1));
}

TEST(DividedCall, TheCallKnowsItsPartsAndItsPauses) {
  int parts = 0;
  double suspended = 0;
  DividedCall call;
  call.begin(
      [&] {
        parts = parts_filled_by(10);
        count_work(10);
        suspended = suspended_seconds();
      },
      10, 2);
  call.run_part();
  EXPECT_EQ(parts_filled_by(10), 1);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  call.run_part();
  EXPECT_EQ(parts, 2);
  EXPECT_GE(suspended, 2e-3);
  EXPECT_EQ(suspended_seconds(), 0);
}

TEST(DividedCall, PassesOnAnExceptionAndFinishesWhatIsAbandoned) {
  bool finished = false;
  {
    DividedCall call;
    call.begin([] { throw std::range_error("inside"); }, 2, 2);
    EXPECT_THROW(call.run_part(), std::range_error);
    call.begin(
        [&] {
          for (int i = 0; i < 3; ++i) count_work(1);
          finished = true;
        },
        3, 3);
    call.run_part();
    EXPECT_FALSE(finished);
  }
  EXPECT_TRUE(finished);
}

}  // namespace
}  // namespace tb
