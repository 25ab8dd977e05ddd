#include "machine/memory.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>

namespace tb {
namespace {

TEST(Buffer, ALargeOneIsZeroAndStartsOnAHugePage) {
  const Buffer buffer((3 << 20) + 1);
  EXPECT_EQ(reinterpret_cast<uintptr_t>(buffer.data()) % (2 << 20), 0);
  EXPECT_EQ(std::count(buffer.data(), buffer.data() + buffer.size(), std::byte{0}), (3 << 20) + 1);
}

TEST(Buffer, ReserveKeepsTheContentUnlessItGrows) {
  Buffer buffer;
  buffer.reserve<int>(10)[9] = 7;
  EXPECT_EQ(buffer.reserve<int>(10)[9], 7);
  EXPECT_EQ(buffer.reserve<int>(100000)[99999], 0);
}

TEST(Buffer, AnImpossibleSizeThrows) {
  EXPECT_THROW(Buffer{size_t{1} << 60}, std::bad_alloc);
  EXPECT_THROW(Buffer{SIZE_MAX}, std::bad_alloc);
  EXPECT_THROW(Arena().allocate(SIZE_MAX), std::bad_alloc);
}

TEST(Arena, PiecesFollowEachOtherByPagesAndReturnAfterReset) {
  Arena arena;
  std::byte* first = arena.allocate(1);
  *first = std::byte{42};
  EXPECT_EQ(arena.allocate(5 << 20), first + sysconf(_SC_PAGESIZE));
  arena.reset();
  ASSERT_EQ(arena.allocate(9 << 20), first);
  EXPECT_EQ(*first, std::byte{42});
}

TEST(Arena, PiecesThatOutgrowOneMappingDoNotOverlap) {
  const auto third = static_cast<ptrdiff_t>(sysconf(_SC_PHYS_PAGES) / 3 * sysconf(_SC_PAGESIZE));
  Arena arena;
  std::byte* first = arena.allocate(third);
  std::byte* second = arena.allocate(third);
  second[third - 1] = std::byte{1};
  EXPECT_GE(std::abs(second - first), third);
  EXPECT_EQ(arena.allocate(1), second + third);
}

TEST(Arena, WithMixedPagesHoldsWhatIsWrittenAndGrowsBeyondThem) {
  constexpr size_t kWords = size_t{3} << 20;
  Arena arena(size_t{16} << 20, 1);
  auto* words = reinterpret_cast<uint64_t*>(arena.allocate(kWords * sizeof(uint64_t)));
  for (size_t i = 0; i < kWords; ++i) words[i] = i;
  size_t wrong = 0;
  for (size_t i = 0; i < kWords; ++i) wrong += words[i] == i ? 0 : 1;
  EXPECT_EQ(wrong, 0U);
}

TEST(NodeShares, CountTheLargeMappingsThatMayHoldWeights) {
  const std::vector<double> shares = node_shares(
      "55d0 default heap anon=9000 dirty=9000 N0=9000 kernelpagesize_kB=4\n"
      "7f00 default file=/lib/libbig.so.1 mapped=9000 N0=9000 kernelpagesize_kB=4\n"
      "7f10 interleave:0,2 anon=1024 dirty=1024 N0=512 N2=512 kernelpagesize_kB=4\n"
      "7f20 prefer:2 file=/my\\040N0.gguf mapped=2 N2=2 kernelpagesize_kB=2048\n"
      "7f30 default stack anon=3 N1=3 kernelpagesize_kB=4\n"
      "7f40 default\n");
  EXPECT_EQ(shares, (std::vector{0.25, 0.0, 0.75}));
  EXPECT_TRUE(node_shares("").empty());
}

}  // namespace
}  // namespace tb
