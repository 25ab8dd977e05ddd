#include "support/text.h"

#include <gmock/gmock.h>

#include <set>

#include "support/random.h"

namespace tb {
namespace {

TEST(Text, NamesAgreeAsPeopleTypeThem) {
  EXPECT_TRUE(same_name("AVX-512-VNNI", "avx512vnni"));
  EXPECT_TRUE(same_name("Q8_0", "q8_0"));
  EXPECT_FALSE(same_name("avx512vnni", "avx512vnni256"));
}

TEST(Text, SuggestsANearNameOrListsThemAll) {
  EXPECT_EQ(suggestion("kernal", {"gemm", "kernel"}), "did you mean 'kernel'?");
  EXPECT_EQ(suggestion("everything", {"gemm", "kernel"}), "choose from gemm, kernel");
}

TEST(Text, SplitDropsEmptyPieces) {
  EXPECT_THAT(split(" a, ,b;c ", ",;"), testing::ElementsAre("a", "b", "c"));
}

TEST(Text, FormatsQuantities) {
  EXPECT_EQ(format_duration(59.6), "1 min 00 s");
  EXPECT_EQ(format_duration(3725), "1 h 02 min");
  EXPECT_EQ(format_bytes(2.5e9), "2.5 GB");
}

TEST(Random, MatchesSplitMix64SoThatSeedsReplayAnywhere) {
  EXPECT_EQ(Random(0).next(), 0xe220a8397b1dcdafULL);
}

TEST(Random, DerivedSeedsDifferByUseAndIndex) {
  const std::set seeds = {derive_seed(1, "a"), derive_seed(1, "b"), derive_seed(1, "a", 1),
                          derive_seed(2, "a")};
  EXPECT_EQ(seeds.size(), 4U);
}

}  // namespace
}  // namespace tb
