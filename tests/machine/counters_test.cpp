#include "machine/counters.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <cerrno>

#include "helpers/fixtures.h"
#include "machine/affinity.h"
#include "machine/memory.h"
#include "machine/pmu.h"
#include "machine/thread_pool.h"

namespace tb {
namespace {

using testing::HasSubstr;

// Each buffer is too small for a huge page.
void fault_pages(int count) {
  for (int page = 0; page < count; ++page) *Buffer(1).data() = std::byte{1};
}

// One name is in the table of generic events, and the other goes through libpfm.
TEST(Counters, SumsOverThreadsBetweenStartAndStopOnly) {
  ThreadPool pool({original_affinity().front(), original_affinity().back()});
  Counters counters({"page-faults", "perf::PERF_COUNT_SW_PAGE_FAULTS"}, pool.thread_ids());
  if (counters.unavailable().contains("page-faults"))
    GTEST_SKIP() << counters.unavailable().at("page-faults");
  for (int round = 0; round < 2; ++round) {
    pool.run([](int) { fault_pages(1000); });
    counters.start();
    pool.run([](int) { fault_pages(300); });
    const std::map<std::string, double> counts = counters.stop();
    ASSERT_EQ(counts.size(), 2);
    for (const auto& [event, count] : counts)
      EXPECT_THAT(count, testing::AllOf(testing::Ge(600), testing::Lt(900))) << event;
  }
}

TEST(Counters, ContextSwitchesDoNotReadZero) {
  Counters counters({"context-switches"}, {gettid()});
  if (!counters.unavailable().empty()) GTEST_SKIP() << counters.unavailable().begin()->second;
  counters.start();
  for (int nap = 0; nap < 5; ++nap) usleep(1000);
  EXPECT_GE(counters.stop().at("context-switches"), 1);
}

TEST(Counters, InstructionsAreCountedOrAbsentWithAReason) {
  const ThreadPool pinned({original_affinity().front()});
  Counters counters({"instructions"}, pinned.thread_ids());
  counters.start();
  for (int step = 0; step < 100000; ++step) asm volatile("nop");
  const std::map<std::string, double> counts = counters.stop();
  if (counts.empty()) {
    EXPECT_THAT(counters.unavailable().at("instructions"), HasSubstr("; "));
  } else {
    EXPECT_NEAR(counts.at("instructions"), 1e6, 9e5);
  }
}

TEST(Counters, AnUnknownEventIsLeftOut) {
  Counters counters({"NO_SUCH_EVENT"}, {gettid()});
  counters.start();
  EXPECT_TRUE(counters.stop().empty());
  EXPECT_THAT(counters.unavailable().at("NO_SUCH_EVENT"), HasSubstr("check the name"));
}

TEST(Pmu, FailuresComeWithTheirRemedy) {
  EXPECT_THAT(explain_open_failure(EACCES), HasSubstr("perf_event_paranoid"));
  EXPECT_THAT(explain_open_failure(ENOENT), HasSubstr("virtual PMU"));
}

TEST(Pmu, AHybridCpuCountsOnThePinnedCoresUnit) {
  const test::TempDir devices;
  const auto add = [&](const std::string& name, const char* type, const char* cpus) {
    std::filesystem::create_directory(devices.path() / name);
    std::ignore = devices.write(name + "/type", type);
    std::ignore = devices.write(name + "/cpus", cpus);
  };
  add("cpu_core", "4\n", "0-1,6\n");
  add("software", "1\n", "");
  EXPECT_TRUE(hybrid_pmus(devices.path()).empty());
  add("cpu_atom", "10\n", "2-5\n");
  const std::vector<CorePmu> pmus = hybrid_pmus(devices.path());
  EXPECT_EQ(pmu_covering(pmus, {1, 6}), 4);
  EXPECT_EQ(pmu_covering(pmus, {5}), 10);
  EXPECT_EQ(pmu_covering(pmus, {1, 2}), std::nullopt);
}

}  // namespace
}  // namespace tb
