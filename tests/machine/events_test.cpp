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

// The raw codes are checked against libpfm's for the CPU before, where the event has not changed.
[[noreturn]] void compare_raw_codes_and_exit() {
  setenv("LIBPFM_ENCODE_INACTIVE", "1", 1);
  constexpr uint64_t kSelectors = 0xff00ffff;  // counter mask, unit mask and number
  int failures = 0;
  const auto compare = [&](const char* cpu, size_t set, const std::string& pmu, bool stalls) {
    for (const auto& [name, event] : event_sets().at(set).events) {
      const perf_event_attr raw = encode_event(events_for(cpu).at(name));
      const uint64_t known = encode_event(pmu + "::" + event).config & kSelectors;
      if (raw.type == PERF_TYPE_RAW && (raw.config == known || (name == "stalls" && !stalls)))
        continue;
      std::cerr << cpu << " " << name << ": " << std::hex << raw.config << ", not " << known
                << "\n";
      ++failures;
    }
  };
  const auto set_of = [](const std::string& pmu) -> size_t {
    const auto has_it = [&](const EventSet& set) { return std::ranges::count(set.pmus, pmu) > 0; };
    return std::ranges::find_if(event_sets(), has_it) - event_sets().begin();
  };
  for (const char* cpu : {"Sapphire Rapids", "Emerald Rapids", "Granite Rapids"})
    compare(cpu, set_of("icx"), "spr", true);
  compare("Zen 5", set_of("amd64_fam19h_zen4"), "amd64_fam19h_zen4", false);
  std::_Exit(failures);
}

TEST(EventSetsDeathTest, CpusThatAreNewerThanLibpfmHaveRawCodes) {
  if (host_cpu().architecture != "x86_64") GTEST_SKIP() << "libpfm has only this CPU family";
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(compare_raw_codes_and_exit(), testing::ExitedWithCode(0), "");
}

TEST(EventSets, TheGenericSetNeedsNoKnowledgeOfTheCpu) {
  for (const auto& [name, event] : event_sets().front().events) {
    const perf_event_attr attributes = encode_event(event);
    EXPECT_THAT(attributes.type, testing::AnyOf(PERF_TYPE_HARDWARE, PERF_TYPE_HW_CACHE)) << name;
    EXPECT_TRUE(attributes.exclude_kernel != 0 && attributes.exclude_guest != 0) << name;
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
