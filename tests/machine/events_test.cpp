#include "machine/events.h"

#include <gmock/gmock.h>
#include <perfmon/pfmlib_perf_event.h>

#include <cstdlib>

#include "machine/cpu.h"
#include "machine/pmu.h"

namespace tb {
namespace {

// libpfm reads the variable once, so this runs in a process of its own.
[[noreturn]] void encode_every_set_and_exit() {
  setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
  int failures = 0;
  for (const EventSet& set : event_sets()) {
    for (const std::string& pmu : set.pmus) {
      for (const auto& [name, event] : set.events) {
        try {
          if (encode_event(pmu + "::" + event).config == 0) throw Uncountable("it encodes as 0");
        } catch (const Uncountable& why) {
          std::cerr << pmu << "::" << event << ": " << why.what() << "\n";
          ++failures;
        }
      }
    }
  }
  std::_Exit(failures);
}

TEST(EventSetsDeathTest, EveryEventEncodesForEachOfItsCpus) {
  if (host_cpu().architecture != "x86_64") GTEST_SKIP() << "libpfm has only this CPU family";
  ASSERT_GT(event_sets().size(), 1);
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(encode_every_set_and_exit(), testing::ExitedWithCode(0), "");
}

TEST(EventSets, TheGenericSetNeedsNoKnowledgeOfTheCpu) {
  for (const auto& [name, event] : event_sets().front().events) {
    const perf_event_attr attributes = encode_event(event);
    EXPECT_THAT(attributes.type, testing::AnyOf(PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE)) << name;
    EXPECT_TRUE(attributes.exclude_kernel != 0) << name;
  }
  EXPECT_EQ(encode_event("dTLB-load-misses").config, 0x10003);
  EXPECT_THAT(usual_events(), testing::IsSupersetOf({"cycles", "instructions", "l1d_misses",
                                                     "llc_misses", "dtlb_misses", "stalls"}));
}

TEST(Pmu, AnEventGoesToThePinnedClassAndNeverToBoth) {
  const std::vector<CorePmu> pmus = {{PERF_TYPE_RAW, {0, 1}}, {10, {2, 3}}};
  const EventCode instructions{PERF_TYPE_HARDWARE, 1};
  EXPECT_EQ(code_for_cpus(instructions, pmus, {1}).config, 0x4'0000'0001);
  EXPECT_EQ(code_for_cpus(instructions, pmus, {2, 3}).config, 0xa'0000'0001);
  EXPECT_THROW(code_for_cpus(instructions, pmus, {1, 2}), Uncountable);

  const EventCode of_fast_cores{PERF_TYPE_RAW, 0x151};
  EXPECT_EQ(code_for_cpus(of_fast_cores, pmus, {0}), of_fast_cores);
  EXPECT_THROW(code_for_cpus(of_fast_cores, pmus, {2}), Uncountable);

  const EventCode software{PERF_TYPE_SOFTWARE, 1};
  EXPECT_EQ(code_for_cpus(software, pmus, {1, 2}), software);
}

}  // namespace
}  // namespace tb
