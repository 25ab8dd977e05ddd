#include "machine/events.h"

#include <gmock/gmock.h>
#include <perfmon/pfmlib_perf_event.h>

#include <cstdlib>

#include "machine/cpu.h"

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

TEST(Events, HaveTheKernelsGenericCodesUnderPerfsNames) {
  constexpr uint64_t kLoadMisses = 0x10000;
  const std::map<std::string, std::pair<uint32_t, uint64_t>> codes = {
      {"cycles", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}},
      {"instructions", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS}},
      {"cache-misses", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES}},
      {"branch-misses", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES}},
      {"stalled-cycles-backend", {PERF_TYPE_HARDWARE, PERF_COUNT_HW_STALLED_CYCLES_BACKEND}},
      {"L1-dcache-load-misses", {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_L1D | kLoadMisses}},
      {"LLC-load-misses", {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_LL | kLoadMisses}},
      {"dTLB-load-misses", {PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_DTLB | kLoadMisses}},
      {"task-clock", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK}},
      {"page-faults", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS}},
      {"context-switches", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES}},
      {"cpu-migrations", {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS}}};
  for (const auto& [name, code] : codes) {
    const perf_event_attr event = encode_event(name);
    EXPECT_EQ(event.type, code.first) << name;
    EXPECT_EQ(event.config, code.second) << name;
    EXPECT_FALSE(event.exclude_user || event.exclude_host) << name;
  }
}

TEST(Pmu, AnEventGoesToThePinnedClassAndNeverToBoth) {
  const std::vector<CorePmu> pmus = {{PERF_TYPE_RAW, {0, 1}}, {10, {2, 3}}};
  using Code = std::pair<uint32_t, uint64_t>;
  const auto code_on = [&](Code code, const std::vector<int>& cpus) {
    perf_event_attr event{.type = code.first, .config = code.second};
    target_pmu(event, pmus, cpus);
    return Code(event.type, event.config);
  };
  const Code instructions{PERF_TYPE_HARDWARE, 1};
  EXPECT_EQ(code_on(instructions, {1}).second, 0x4'0000'0001);
  EXPECT_EQ(code_on(instructions, {2, 3}).second, 0xa'0000'0001);
  EXPECT_THROW(code_on(instructions, {1, 2}), Uncountable);

  const Code of_fast_cores{PERF_TYPE_RAW, 0x151};
  EXPECT_EQ(code_on(of_fast_cores, {0}), of_fast_cores);
  EXPECT_THROW(code_on(of_fast_cores, {2}), Uncountable);

  const Code software{PERF_TYPE_SOFTWARE, 1};
  EXPECT_EQ(code_on(software, {1, 2}), software);
}

}  // namespace
}  // namespace tb
