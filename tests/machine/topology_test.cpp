#include "machine/placement.h"

#include <gmock/gmock.h>

#include "machine/affinity.h"
#include "machine/synthetic_machines.h"

namespace tb {
namespace {

using test::SyntheticMachine;
using testing::ElementsAre;
using testing::IsEmpty;

// Two efficiency cores, numbered first, and two performance cores with SMT.
Topology hybrid_topology() {
  return {.cpus = {{0, 0, 1}, {1, 1, 1}, {2, 2, 0}, {3, 2, 0}, {4, 3, 0}, {5, 3, 0}}};
}

TEST(Placement, TakesFastCoresThenSlowCoresThenSiblings) {
  const Topology topology = hybrid_topology();
  EXPECT_THAT(placement_order(topology, Placement::kSpread), ElementsAre(2, 4, 0, 1, 3, 5));
  EXPECT_THAT(placement_order(topology, Placement::kSiblings), ElementsAre(2, 3, 4, 5, 0, 1));
  EXPECT_THAT(placement_order(topology, Placement::kFastCores), ElementsAre(2, 4, 3, 5));
  EXPECT_THAT(placement_order(topology, Placement::kSlowCores), ElementsAre(0, 1));
  EXPECT_EQ(all_threads(topology, Placement::kSpread), 4);
  EXPECT_EQ(all_threads(topology, Placement::kSiblings), 6);
  EXPECT_EQ(all_threads(topology, Placement::kFastCores), 2);
}

TEST(Placement, IsEmptyWhereTheMachineHasNoSuchCores) {
  const Topology plain{.cpus = {{0, 0, 0}, {1, 1, 0}}, .cpu_quota = 1};
  EXPECT_THAT(placement_order(plain, Placement::kSiblings), IsEmpty());
  EXPECT_THAT(placement_order(plain, Placement::kSlowCores), IsEmpty());
}

TEST(Placement, RoundsTheQuotaDownButKeepsOneThread) {
  Topology topology = hybrid_topology();
  topology.cpu_quota = 2.9;
  EXPECT_THAT(placement_order(topology, Placement::kSpread), ElementsAre(2, 4));
  topology.cpu_quota = 0.5;
  EXPECT_EQ(all_threads(topology, Placement::kSpread), 1);
}

TEST(Topology, CountsOnlyTheCachesThatTheMaskReaches) {
  SyntheticMachine machine("l3:2(size=8000000) l2:2(size=500000) l1:1(size=32000) core:1 pu:2");
  const Topology narrow = machine.read({0, 1, 2});
  EXPECT_THAT(placement_order(narrow, Placement::kSpread), ElementsAre(0, 2, 1));
  EXPECT_EQ(narrow.caches.l1, 32000);
  EXPECT_EQ(narrow.caches.l2, 500000);
  EXPECT_EQ(binding_of(narrow, {3}).cached_bytes, 9000000);
  EXPECT_FALSE(narrow.caches.assumed);
  EXPECT_EQ(binding_of(machine.read({0, 7}), {2}).cached_bytes, 17000000);
}

TEST(Topology, SaysSoWhenItAssumesCacheSizes) {
  const CacheSizes caches = SyntheticMachine("core:2 pu:1").read({0, 1}).caches;
  EXPECT_TRUE(caches.assumed);
  EXPECT_GT(caches.l1, 0);
  EXPECT_EQ(caches.l3, 0);
}

TEST(Topology, AFavouredCoreIsNoClassOfItsOwn) {
  SyntheticMachine machine("core:4 pu:1");
  int cpu = 0;
  for (const char* clock : {"3300", "5000", "5200", "5000"})
    machine.mark(cpu++, "FrequencyMaxMHz", clock);
  EXPECT_THAT(machine.classes({0, 1, 2, 3}), ElementsAre(1, 0, 0, 0));
}

TEST(Topology, ClassesAreRankedAmongTheAllowedCpus) {
  SyntheticMachine machine("core:2 pu:1");
  machine.mark(0, "CoreType", "IntelAtom");
  machine.mark(1, "CoreType", "IntelCore");
  EXPECT_THAT(machine.classes({0, 1}), ElementsAre(1, 0));
  EXPECT_THAT(machine.classes({0}), ElementsAre(0));
}

TEST(Topology, TheHostsIsItsAffinityMask) {
  EXPECT_EQ(host_topology().cpus.size(), original_affinity().size());
  EXPECT_GT(host_topology().available_memory, 0);
}

}  // namespace
}  // namespace tb
