#include <gmock/gmock.h>
#include <unistd.h>

#include <cerrno>
#include <functional>

#include "helpers/fixtures.h"
#include "machine/affinity.h"
#include "machine/event_group.h"
#include "machine/events.h"
#include "machine/memory.h"
#include "machine/thread_pool.h"

namespace tb {
namespace {

using testing::HasSubstr;

// Each buffer is too small for a huge page.
void fault_pages(int count) {
  for (int page = 0; page < count; ++page) *Buffer(1).data() = std::byte{1};
}

// What the events count while `work` runs.
std::vector<uint64_t> counts_of(EventGroup& group, const std::function<void()>& work) {
  group.enable();
  work();
  group.disable();
  return group.take().values;
}

// One name is as `perf` spells it, and the other as libpfm does.
TEST(Counters, SumOverThreadsWhileEnabledOnly) {
  ThreadPool pool({original_affinity().front(), original_affinity().back()});
  if (const std::string why = why_uncountable("page-faults", pool.thread_ids()); !why.empty())
    GTEST_SKIP() << why;
  EventGroup group({"page-faults", "perf::PERF_COUNT_SW_PAGE_FAULTS"}, pool.thread_ids());
  const auto expected = testing::AllOf(testing::Ge(600), testing::Lt(900));
  for (int round = 0; round < 2; ++round) {
    pool.run([](int) { fault_pages(1000); });
    EXPECT_THAT(counts_of(group, [&] { pool.run([](int) { fault_pages(300); }); }),
                testing::ElementsAre(expected, expected));
  }
}

TEST(Counters, ContextSwitchesDoNotReadZero) {
  if (const std::string why = why_uncountable("context-switches", {gettid()}); !why.empty())
    GTEST_SKIP() << why;
  EventGroup group({"context-switches"}, {gettid()});
  EXPECT_GE(counts_of(group, [] { usleep(5000); }).at(0), 1);
}

TEST(Counters, InstructionsAreCountedOrAbsentWithAReason) {
  const ThreadPool pinned({original_affinity().front()});
  if (const std::string why = why_uncountable("instructions", pinned.thread_ids()); !why.empty()) {
    EXPECT_THAT(why, HasSubstr("; "));
    return;
  }
  EventGroup group({"instructions"}, pinned.thread_ids());
  const auto spin = [] {
    for (int step = 0; step < 100000; ++step) asm volatile("nop");
  };
  EXPECT_NEAR(static_cast<double>(counts_of(group, spin).at(0)), 1e6, 9e5);
}

TEST(Counters, AnUnknownEventHasAReason) {
  EXPECT_THAT(why_uncountable("NO_SUCH_EVENT", {gettid()}), HasSubstr("check the name"));
}

TEST(Pmu, FailuresComeWithTheirRemedy) {
  EXPECT_THAT(explain_open_failure(EACCES), HasSubstr("perf_event_paranoid"));
  EXPECT_THAT(explain_open_failure(ENOENT), HasSubstr("virtual PMU"));
}

TEST(Pmu, AHybridCpuHasOneForEachCoreClass) {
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
  using testing::ElementsAre;
  using testing::FieldsAre;
  EXPECT_THAT(hybrid_pmus(devices.path()),
              testing::UnorderedElementsAre(FieldsAre(4, ElementsAre(0, 1, 6)),
                                            FieldsAre(10, ElementsAre(2, 3, 4, 5))));
}

}  // namespace
}  // namespace tb
