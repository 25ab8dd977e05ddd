#include "levels/roofs.h"

#include <gmock/gmock.h>

#include "levels/micro.h"
#include "variants/registry.h"

namespace tb {
namespace {

TEST(DramRing, GrowsOnlyWhenMostPairsShowAFall) {
  const auto falls = [](size_t pairs, double slowdown) {
    std::vector<double> slowdowns(pairs, slowdown);
    slowdowns.resize(20, 1.0);
    return falls_clearly(slowdowns);
  };
  EXPECT_TRUE(falls(15, 1.1));
  EXPECT_FALSE(falls(14, 3.0));
  EXPECT_FALSE(falls(20, 1.04));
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
