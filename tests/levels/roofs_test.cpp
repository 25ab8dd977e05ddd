#include "levels/roofs.h"

#include <gmock/gmock.h>

#include "levels/micro.h"
#include "levels/regimes.h"
#include "variants/registry.h"

namespace tb {
namespace {

// Whether the ring grows if the pairs in [first, end) show this slowdown, and the pairs it took.
std::pair<bool, int> ring_decision(int first, int end, double slowdown) {
  int pairs = 0;
  const bool falls = falls_clearly([&] {
    const int pair = pairs++;
    return pair >= first && pair < end ? slowdown : 1.0;
  });
  return {falls, pairs};
}

TEST(DramRing, GrowsOnlyWhenFifteenOfTwentyPairsShowAFall) {
  EXPECT_EQ(ring_decision(0, 15, 1.1), std::pair(true, 15));
  EXPECT_EQ(ring_decision(5, 20, 1.1), std::pair(true, 20));
  EXPECT_EQ(ring_decision(0, 14, 3.0), std::pair(false, 20));
  EXPECT_EQ(ring_decision(6, 99, 3.0), std::pair(false, 6));
  EXPECT_EQ(ring_decision(0, 20, 1.04), std::pair(false, 6));
}

TEST(Roofs, AreRepeatedOnlyForTheTiersAndTeamsThatAreNeeded) {
  const std::string tier = best_module().tier;
  if (best_module().roof_count == 0) GTEST_SKIP() << "no SIMD tier is usable";
  const auto has_dram_roof = [](const Roofs& roofs) {
    return std::ranges::count(roofs.bandwidth, Regime::kDram, &BandwidthRoof::regime) == 1;
  };
  const auto measure = [](const NeededRoofs& needed) {
    Arena arena;
    return measure_roofs(std::array{Team{}}, least_dram_bytes(binding_of(default_team())), arena,
                         needed);
  };
  const Roofs of_tier = measure({.tiers = {tier}});
  EXPECT_THAT(of_tier.compute,
              testing::AllOf(testing::Not(testing::IsEmpty()),
                             testing::Each(testing::Field(&ComputeRoof::tier, tier))));
  EXPECT_FALSE(has_dram_roof(of_tier));
  const Roofs of_team = measure({.dram_teams = {Team{}}});
  EXPECT_TRUE(of_team.compute.empty());
  EXPECT_TRUE(has_dram_roof(of_team));
}

TEST(ComputeRoof, TheChainsThatSaturateItAllowForNoise) {
  const auto chains = [](double chain_gmac_s) {
    return ComputeRoof{.gmac_s = 400, .chain_gmac_s = chain_gmac_s}.chains();
  };
  EXPECT_EQ(chains(49), 8);
  EXPECT_EQ(chains(160), 3);
  EXPECT_EQ(chains(405), 1);
  EXPECT_EQ(chains(0), 0);
}

// The sums grow with every step, so equal sums show that both loops do the work they declare.
TEST(ComputeRoof, ASingleChainDoesTheSameWorkAsItsRoof) {
  const std::span loops(best_module().roofs, best_module().roof_count);
  const auto named = [&](const std::string& name) {
    const auto found = std::ranges::find(loops, name, &tb_roof::sequence);
    return found == loops.end() ? nullptr : *found;
  };
  if (loops.empty()) GTEST_SKIP() << "no SIMD tier is usable";
  const tb_roof* roof = named("unsigned_dot");
  const tb_roof* chain = named("unsigned_dot/latency");
  ASSERT_TRUE(roof != nullptr && chain != nullptr);
  constexpr int64_t kProduct = int64_t{0x37} * 0x38;
  const int64_t macs = 7 * roof->macs_per_iteration;
  EXPECT_EQ(roof->run(7), kProduct * macs);
  EXPECT_EQ(chain->run(macs / chain->macs_per_iteration), kProduct * macs);
}

int wrong_calls = 0;

TEST(Micro, AVariantThatFailsItsProofIsNeverTimed) {
  Variant variant = resolve_variant({.kernel = "ref", .tier = "scalar"}, *find_format("q8_0"));
  tb_kernel kernel = *variant.kernel;
  kernel.multiply = [](const tb_product* product) {
    ++wrong_calls;
    product->out[product->row_begin] = 1;
  };
  variant.kernel = &kernel;
  EXPECT_FALSE(run_micro({variant}, {.k = 256}));
  EXPECT_EQ(wrong_calls, 0);  // the proof calls it in another process
}

}  // namespace
}  // namespace tb
