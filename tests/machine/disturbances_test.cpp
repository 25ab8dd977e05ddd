#include "machine/disturbances.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <map>

#include "machine/affinity.h"
#include "machine/busy_process.h"
#include "machine/memory.h"
#include "machine/thread_pool.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

using testing::Contains;
using testing::Not;

TEST(Disturbances, TouchingFreshMemoryFaultsAndTouchingItAgainDoesNot) {
  DisturbanceWatch watch({gettid()});
  const Buffer memory(1);
  const auto touch = [&] {
    watch.start();
    *static_cast<volatile std::byte*>(memory.data()) = std::byte{1};
    return watch.stop();
  };
  EXPECT_THAT(touch(), Contains("page_faults"));
  touch();
  EXPECT_THAT(touch(), Not(Contains("page_faults")));
}

TEST(Disturbances, AMoveToAnotherCpuShowsWithOrWithoutTheSchedulersFile) {
  const std::vector<int>& cpus = original_affinity();
  if (cpus.size() < 2) GTEST_SKIP() << "needs two CPUs";
  const SystemFiles without_sched = [](const std::string& path) {
    return path.ends_with("/sched") ? "" : read_system_file(path);
  };
  for (const SystemFiles& files : {SystemFiles(read_system_file), without_sched}) {
    const ThreadPool pin({cpus[0]});
    DisturbanceWatch watch(pin.thread_ids(), files);
    watch.start();
    EXPECT_THAT(watch.stop(), Not(Contains("migration")));
    ASSERT_TRUE(set_affinity({cpus[1]}));
    EXPECT_THAT(watch.stop(), Contains("migration"));
  }
}

TEST(Disturbances, ABusyProcessOnTheSameCpuPreempts) {
  const Child busy = start_busy_process(4096);
  const ThreadPool pin({original_affinity().front()});
  cpu_set_t own;
  ASSERT_EQ(sched_getaffinity(0, sizeof own, &own), 0);
  ASSERT_EQ(sched_setaffinity(busy.pid(), sizeof own, &own), 0);
  DisturbanceWatch watch(pin.thread_ids());
  watch.start();
  const Stopwatch waited;
  while (waited.seconds() < 10 && std::ranges::count(watch.stop(), "preemption") == 0) {
  }
  EXPECT_THAT(watch.stop(), Contains("preemption"));
}

TEST(Disturbances, AQuotaOrHeatThrottles) {
  const std::string thermal = "/sys/devices/system/cpu/cpu" +
                              std::to_string(current_affinity().front()) +
                              "/thermal_throttle/package_throttle_count";
  std::map<std::string, std::string> files = {
      {"/proc/self/mountinfo", "30 24 0:26 / /cg rw shared:4 - cgroup2 cgroup2 rw\n"},
      {"/proc/self/cgroup", "0::/a/b\n"},
      {"/cg/a/cpu.max", "150000 100000\n"},
      {"/cg/a/cpu.stat", "nr_periods 9\nnr_throttled 4\n"},
      {thermal, "7\n"}};
  DisturbanceWatch watch({}, [&](const std::string& path) { return files[path]; });
  const auto after_writing = [&](const std::string& path, const char* text) {
    watch.start();
    files[path] = text;
    return watch.stop();
  };
  EXPECT_THAT(after_writing("/cg/a/cpu.stat", "nr_periods 10\nnr_throttled 4\n"),
              Not(Contains("throttling")));
  EXPECT_THAT(after_writing("/cg/a/cpu.stat", "nr_periods 11\nnr_throttled 5\n"),
              Contains("throttling"));
  EXPECT_THAT(after_writing(thermal, "8\n"), Contains("throttling"));
}

}  // namespace
}  // namespace tb
