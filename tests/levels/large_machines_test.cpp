// The threads, nodes and rings that a run would use on machines that are not at hand. A roof reads
// the same ring, on the same threads and nodes, as the cells under it.
#include <gmock/gmock.h>

#include "levels/regimes.h"
#include "machine/synthetic_machines.h"

namespace tb::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr size_t kMiB = size_t{1} << 20;

size_t ring_mib(Regime regime, const Binding& team) {
  return (regime == Regime::kDram ? least_dram_bytes(team)
                                  : resident_bytes(regime, team.shares) * team.cpus.size()) /
         kMiB;
}

Binding all_of(const Topology& topology, Placement placement = Placement::kSpread) {
  return binding_of(topology, {all_threads(topology, placement), placement});
}

std::vector<int> first(int count) {
  std::vector<int> cpus(count);
  std::iota(cpus.begin(), cpus.end(), 0);
  return cpus;
}

TEST(TwoEpyc9654, AllCoresShareBothNodesAndTwentyFourL3s) {
  const Topology epyc = SyntheticMachine(kTwoEpyc9654).read();
  const Binding all = all_of(epyc);
  EXPECT_EQ(all.cpus, first(192));
  EXPECT_THAT(all.nodes, ElementsAre(0, 1));
  EXPECT_EQ(ring_mib(Regime::kL2, all), 105);
  EXPECT_EQ(ring_mib(Regime::kL3, all), 384);
  EXPECT_EQ(ring_mib(Regime::kDram, all), 3840);

  const Binding siblings = all_of(epyc, Placement::kSiblings);
  EXPECT_EQ(siblings.cpus.size(), 384);
  EXPECT_EQ(ring_mib(Regime::kL2, siblings), 105);
}

TEST(TwoEpyc9654, FewerThreadsHaveOnlyTheirOwnNodeAndCcds) {
  const Topology epyc = SyntheticMachine(kTwoEpyc9654).read();
  EXPECT_THAT(binding_of(epyc, {96}).nodes, ElementsAre(0));
  EXPECT_THAT(binding_of(epyc, {97}).nodes, ElementsAre(0, 1));
  EXPECT_THAT(binding_of(epyc, {192, {}, MemoryPolicy::kOneNode}).nodes, ElementsAre(0));
  EXPECT_THAT(binding_of(epyc, {1, {}, MemoryPolicy::kInterleave}).nodes, ElementsAre(0, 1));
  EXPECT_EQ(ring_mib(Regime::kL3, binding_of(epyc, {1})), 8);
  EXPECT_EQ(ring_mib(Regime::kL3, binding_of(epyc, {8})), 16);
  EXPECT_EQ(ring_mib(Regime::kDram, binding_of(epyc, {1})), 128);
  EXPECT_EQ(ring_mib(Regime::kDram, binding_of(epyc, {96})), 1920);
}

TEST(TwoEpyc9654, AContainerOfTwoCpusNeedsNoLargerRingThanALaptop) {
  Topology epyc = SyntheticMachine(kTwoEpyc9654).read();
  epyc.cpu_quota = 2;
  const Binding all = all_of(epyc);
  EXPECT_EQ(all.cpus, first(2));
  EXPECT_THAT(all.nodes, ElementsAre(0));
  EXPECT_EQ(ring_mib(Regime::kDram, all), 128);
}

TEST(TwoEpyc9654, AMaskOnTheSecondSocketTakesItsNodeUnlessThatIsForbidden) {
  Topology second = SyntheticMachine(kTwoEpyc9654).read({100, 101});
  EXPECT_THAT(all_of(second).nodes, ElementsAre(1));
  second.nodes = {0};
  EXPECT_THAT(all_of(second).nodes, ElementsAre(0));
}

TEST(Xeon8480InSnc4, ANodeHasAQuarterOfTheL3AndAllCoresHaveMoreL2ThanL3) {
  const Topology xeon = SyntheticMachine(kXeon8480InSnc4).read();
  const Binding all = all_of(xeon);
  EXPECT_EQ(all.cpus, first(56));
  EXPECT_THAT(all.nodes, ElementsAre(0, 1, 2, 3));
  EXPECT_EQ(ring_mib(Regime::kL2, all), 61);
  EXPECT_EQ(ring_mib(Regime::kL3, all), 0);
  EXPECT_EQ(ring_mib(Regime::kDram, all), 832);
  EXPECT_THAT(binding_of(xeon, {14}).nodes, ElementsAre(0));
  EXPECT_THAT(binding_of(xeon, {15}).nodes, ElementsAre(0, 1));
  EXPECT_EQ(ring_mib(Regime::kL3, binding_of(xeon, {1})), 13);
  EXPECT_EQ(ring_mib(Regime::kDram, binding_of(xeon, {1})), 384);
}

TEST(CoreI913900K, TakesThePCoresAsLlamaBenchDoesAndTheOthersOnRequest) {
  const Topology i9 = core_i9_13900k();
  const Binding usual = all_of(i9);
  EXPECT_THAT(usual.cpus, ElementsAre(0, 8, 16, 24, 32, 40, 48, 56));
  EXPECT_THAT(usual.nodes, IsEmpty());
  EXPECT_EQ(ring_mib(Regime::kL2, usual), 8);
  EXPECT_EQ(ring_mib(Regime::kL3, usual), 0);
  EXPECT_EQ(ring_mib(Regime::kL3, binding_of(i9, {1})), 16);
  EXPECT_EQ(ring_mib(Regime::kDram, usual), 192);

  EXPECT_EQ(all_of(i9, Placement::kAllCores).cpus.size(), 24);
  EXPECT_EQ(binding_of(i9, {24}).cpus, all_of(i9, Placement::kAllCores).cpus);
  const Binding slow = all_of(i9, Placement::kSlowCores);
  EXPECT_EQ(slow.cpus.size(), 16);
  EXPECT_EQ(slow.shares.l2, kMiB / 2);
}

TEST(CoreI913900K, AMaskOfECoresAloneTakesThemAll) {
  Topology i9 = core_i9_13900k();
  std::erase_if(i9.cpus, [](const LogicalCpu& cpu) { return !cpu.efficiency_core; });
  EXPECT_EQ(all_threads(i9, Placement::kSpread), 16);
}

TEST(Graviton3, HasOneNodeAndAnL3RoofOnlyForFewThreads) {
  const Topology graviton = SyntheticMachine(kGraviton3).read();
  const Binding all = all_of(graviton);
  EXPECT_EQ(all.cpus, first(64));
  EXPECT_THAT(all.nodes, IsEmpty());
  EXPECT_EQ(ring_mib(Regime::kL2, all), 35);
  EXPECT_EQ(ring_mib(Regime::kL3, all), 0);
  EXPECT_EQ(ring_mib(Regime::kL3, binding_of(graviton, {8})), 16);
  EXPECT_EQ(ring_mib(Regime::kDram, all), 384);
}

}  // namespace
}  // namespace tb::test
