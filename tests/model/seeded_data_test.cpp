#include <algorithm>
#include <cmath>
#include <set>

#include "model/model_fixtures.h"
#include "model/routing.h"
#include "model/synthetic.h"

namespace tb::test {
namespace {

TEST(SyntheticWeights, KeepTheSizeOfTheirInput) {
  constexpr int64_t kLength = 2048;
  constexpr int64_t kRows = 32;
  for (const Format& format : all_formats()) {
    if (!format.has_kernels()) continue;
    const auto made = [&](uint64_t seed) {
      std::vector<std::byte> bytes(format.row_bytes(kLength) * kRows);
      fill_synthetic(format, kLength, kRows, seed, bytes.data());
      return bytes;
    };
    EXPECT_TRUE(made(1) == made(1) && made(1) != made(2)) << format.name;
    std::vector<float> values(kLength * kRows);
    format.dequantize(made(1).data(), values.data(), std::ssize(values));
    double squares = 0;
    for (const float value : values) squares += value * value;
    EXPECT_NEAR(squares / kRows, 1, 0.5) << format.name;
  }
  expect_refusal([] { fill_synthetic(*find_format("iq1_s"), 256, 0, 1, nullptr); }, "in iq1_s");
}

TEST(Routing, DrawsDifferentExpertsWithWeightsThatSumToOne) {
  const Routing routing = zipf_routing(8, 7, 100, 3, 1);
  ASSERT_EQ(routing.tokens(), 100);
  for (int64_t first = 0; first < 700; first += 7) {
    EXPECT_EQ(std::set(routing.ids.begin() + first, routing.ids.begin() + first + 7).size(), 7);
    float sum = 0;
    for (int64_t i = 0; i < 7; ++i) sum += routing.weights[first + i];
    EXPECT_NEAR(sum, 1, 1e-6);
  }
  EXPECT_EQ(routing.ids, zipf_routing(8, 7, 100, 3, 1).ids);
  EXPECT_NE(routing.ids, zipf_routing(8, 7, 100, 3, 2).ids);
}

TEST(Routing, FollowsItsDistribution) {
  for (const int64_t count : uniform_routing(4, 2, 10000, 1).tokens_per_expert()) {
    EXPECT_NEAR(count, 5000, 200);
  }
  std::vector<int64_t> counts = zipf_routing(4, 1, 25000, 1, 1).tokens_per_expert();
  std::ranges::sort(counts, std::greater());
  for (int rank = 1; rank <= 4; ++rank) EXPECT_NEAR(counts[rank - 1], 12000.0 / rank, 300);
}

TEST(Routing, KeepsTheHighestScores) {
  const float scores[] = {0, 1, -5, 1 + std::log(3.0F), NAN, NAN, NAN, NAN};
  Routing routing = {.experts = 4, .used = 2};
  route_by_scores(scores, 2, routing);
  EXPECT_THAT(routing.ids, testing::ElementsAre(3, 1, 0, 1));
  EXPECT_FLOAT_EQ(routing.weights[0], 0.75);
}

}  // namespace
}  // namespace tb::test
