// Planted slowdowns, on a clock that is made up and therefore exact.
#include "levels/slowdown.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>

#include "arms/arms.h"
#include "arms/parse.h"
#include "machine/placement.h"
#include "model/synthetic.h"
#include "variants/registry.h"

namespace tb {
namespace {

double made_up_now = 0;

double costly_clock() { return made_up_now += 30e-9; }

TEST(Slowdown, IsOfItsSizeInEverySampleHoweverShortTheCall) {
  for (const double call : {0.1e-6, 2e-6, 15e-6, 400e-6, 20e-3}) {
    for (const int percent : {3, 5, 10}) {
      Slowdown slowdown(percent, costly_clock);
      const int64_t calls = std::max(std::lround(1e-3 / call), 1L);
      for (int sample = 0; sample < 3; ++sample) {
        const double start = made_up_now;
        for (int64_t i = 0; i < calls; ++i) slowdown.run([&] { made_up_now += call; });
        const double ratio = (made_up_now - start) / (call * static_cast<double>(calls));
        EXPECT_NEAR(100 * (ratio - 1), percent, 0.03 * percent) << call;
      }
    }
  }
}

TEST(ArmSuffixes, ARepackedArmSharesWithNobodyAndASlowedOneWithItsOwnKind) {
  const Format& format = *find_format("q8_0");
  Arena arena;
  CellResources resources(binding_of({}), arena);
  Tensor tensor{.format = &format, .k = 256, .rows = 64, .count = 1};
  std::byte* data = arena.allocate(tensor.bytes());
  fill_synthetic(format, tensor.k, tensor.rows, 1, data);
  tensor.data = data;
  const std::vector<float> input(256, 1);
  const auto weights_of = [&](const char* arm, int copy = 0) {
    return make_arm(choose_arm(parse_arm(arm), format), resources, copy != 0)
        ->load_kernel(tensor, input)
        ->weights();
  };
  const auto repacked = weights_of("best:repacked");
  EXPECT_TRUE(std::ranges::equal(repacked, weights_of("best")));
  EXPECT_NE(repacked.data(), weights_of("best").data());
  EXPECT_NE(repacked.data(), weights_of("best", 1).data());
  EXPECT_NE(repacked.data(), weights_of("best:repacked").data());
  EXPECT_EQ(weights_of("best:slower-5").data(), weights_of("best").data());
}

}  // namespace
}  // namespace tb
