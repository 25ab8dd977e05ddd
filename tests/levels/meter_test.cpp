// Software events take the same path as the hardware's, and open on nearly any machine.
#include "levels/meter.h"

#include <gmock/gmock.h>
#include <unistd.h>

#include <set>

#include "helpers/fixtures.h"
#include "machine/affinity.h"
#include "machine/events.h"
#include "machine/memory.h"
#include "machine/thread_pool.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

// Three names for what fresh pages cause.
const std::vector<std::string> kFaultEvents = {"page-faults", "perf::MINOR-FAULTS", "perf::FAULTS"};

// Each buffer is too small for a huge page.
void touch_fresh_pages(int count) {
  for (int page = 0; page < count; ++page) *Buffer(1).data() = std::byte{1};
}

auto about(double faults) { return testing::AllOf(testing::Ge(faults), testing::Lt(faults + 40)); }

class MeterGroups : public testing::Test {
 protected:
  void SetUp() override {
    const std::string reason = why_uncountable("task-clock", {gettid()});
    if (!reason.empty()) GTEST_SKIP() << reason;
  }

  // As a PMU with room for the anchor and one more.
  [[nodiscard]] Meter narrow_meter(std::vector<std::string> events) const {
    events.emplace_back("task-clock");
    return {events, pool_.thread_ids(), {.anchors = {"task-clock"}, .most_per_group = 1}};
  }

  void region(Meter& meter, int faults_per_thread) {
    meter.start();
    pool_.run([&](int) { touch_fresh_pages(faults_per_thread); });
    meter.stop();
  }

  ThreadPool pool_{{original_affinity().front(), original_affinity().back()}};
};

TEST_F(MeterGroups, EachSampleCountsTheNextGroupAndAllCountTheAnchor) {
  Meter meter = narrow_meter(kFaultEvents);
  ASSERT_EQ(meter.group_count(), 3);
  region(meter, 500);  // a warm-up, which belongs to no sample
  meter.take();

  region(meter, 50);
  touch_fresh_pages(500);
  region(meter, 50);
  meter.end_sample(2);
  region(meter, 150);
  meter.end_sample(1);
  const Readings readings = meter.take();

  EXPECT_THAT(readings.per_call.at(kFaultEvents[0]), about(100));
  EXPECT_THAT(readings.per_call.at(kFaultEvents[1]), about(300));
  EXPECT_FALSE(readings.per_call.contains(kFaultEvents[2]));
  EXPECT_THAT(readings.times.at(kFaultEvents[2]), testing::ElementsAre(0, 0));

  const auto [enabled, running] = readings.times.at("task-clock");
  EXPECT_GT(readings.per_call.at("task-clock"), 0);
  EXPECT_EQ(enabled, running);
  EXPECT_NEAR(3 * enabled,
              2 * readings.times.at(kFaultEvents[0])[0] + readings.times.at(kFaultEvents[1])[0], 1);
}

TEST_F(MeterGroups, PassesTooShortForEveryGroupReachThemAllTogether) {
  std::set<std::string> reached;
  for (int pass = 0; pass < 3; ++pass) {
    Meter meter = narrow_meter(events_for_pass(kFaultEvents, pass, 3));
    region(meter, 1);
    meter.end_sample(1);
    for (const auto& [event, count] : meter.take().per_call) reached.insert(event);
  }
  EXPECT_THAT(reached, testing::IsSupersetOf(kFaultEvents));
}

TEST_F(MeterGroups, EventsThatFitShareAGroupAndOneThatDoesNotOpenIsLeftOut) {
  Meter meter({"page-faults", "NO_SUCH_EVENT", "task-clock", "page-faults"}, pool_.thread_ids());
  EXPECT_EQ(meter.group_count(), 1);
  region(meter, 100);
  meter.end_sample(1);
  const Readings readings = meter.take();
  EXPECT_EQ(readings.times.size(), 2);
  EXPECT_THAT(readings.per_call.at("page-faults"), about(200));
  EXPECT_GT(readings.per_call.at("task-clock"), 0);
}

// One spinning thread that is named 200 times stands for 200, which are switched one by one.
TEST_F(MeterGroups, ThreadsDoNotCountTheirSpinningWhileTheOthersAreSwitched) {
  constexpr int kThreads = 200;
  constexpr double kRegionNs = 100e3;
  Meter meter({"task-clock"}, std::vector(kThreads, gettid()));
  std::vector<double> shares(21);
  for (double& share : shares) {
    meter.start();
    const Stopwatch stopwatch;
    while (stopwatch.seconds() * 1e9 < kRegionNs) {
    }
    meter.stop();
    meter.end_sample(1);
    share = meter.take().per_call["task-clock"] / kThreads / kRegionNs;
  }
  std::ranges::sort(shares);
  EXPECT_NEAR(shares[shares.size() / 2], 1, 0.5);
}

TEST(Meter, EveryHardwareEventThatOpensGetsItsTurn) {
  const ThreadPool pinned({original_affinity().front()});
  const std::string reason = why_uncountable("instructions", pinned.thread_ids());
  if (!reason.empty()) GTEST_SKIP() << reason;
  Meter meter(usual_events(), pinned.thread_ids());
  for (size_t sample = 0; sample < 3 * meter.group_count(); ++sample) {
    meter.start();
    for (int step = 0; step < 100000; ++step) asm volatile("nop");
    meter.stop();
    meter.end_sample(100000);
  }
  const Readings readings = meter.take();
  EXPECT_THAT(readings.per_call.at("instructions"),
              testing::AllOf(testing::Ge(1), testing::Lt(20)));
  for (const auto& [event, times] : readings.times) EXPECT_GT(times[0], 0) << event;
}

class Powercap : public testing::Test {
 protected:
  void zone(const std::string& folder, const char* name, const char* microjoules) const {
    std::filesystem::create_directory(root_.path() / folder);
    std::ignore = root_.write(folder + "/name", name);
    std::ignore = root_.write(folder + "/max_energy_range_uj", "10000000\n");
    std::ignore = root_.write(folder + "/energy_uj", microjoules);
  }

  // The zones after the first two count the same energy again.
  void set_packages(const char* first, const char* second) const {
    zone("intel-rapl:0", "package-0\n", first);
    zone("intel-rapl:1", "package-1\n", second);
    zone("intel-rapl:0:0", "core\n", first);
    zone("intel-rapl:2", "psys\n", first);
    zone("intel-rapl-mmio:0", "package-0\n", first);
  }

  [[nodiscard]] Meter meter() const { return {{kEnergyEvent}, {}, {.powercap = root_.path()}}; }

  test::TempDir root_;
};

TEST_F(Powercap, PackagesAddUpAcrossAWrapAndWithinRegionsOnly) {
  set_packages("0\n", "0\n");
  Meter energy = meter();
  set_packages("1000000\n", "9000000\n");
  energy.start();
  set_packages("4000000\n", "2000000\n");
  energy.stop();
  energy.end_sample(4);
  EXPECT_EQ(energy.take().per_call.at(kEnergyEvent), 1.5);
}

TEST_F(Powercap, ACounterThatStandsStillOrFailsGivesNoFigure) {
  for (const char* later : {"5\n", ""}) {
    set_packages("5\n", "5\n");
    Meter energy = meter();
    energy.start();
    set_packages("5\n", later);
    energy.stop();
    energy.end_sample(1);
    EXPECT_TRUE(energy.take().per_call.empty());
  }
}

TEST_F(Powercap, AbsenceAndRefusalHaveTheirRemedies) {
  EXPECT_THAT(Energy(root_.path()).unavailable(), testing::HasSubstr("bare metal"));
  set_packages("", "");
  EXPECT_THAT(Energy(root_.path()).unavailable(), testing::HasSubstr("readable"));
}

}  // namespace
}  // namespace tb
