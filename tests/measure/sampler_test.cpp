// The sampler, on arms whose times are made up and therefore exact.
#include "measure/sampler.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

namespace tb {
namespace {

struct ScriptedArm final : Arm {
  ScriptedArm(char letter, double call_seconds, int own_thread = 0)
      : name(letter), seconds(call_seconds), thread(own_thread) {}

  std::unique_ptr<KernelJob> load_kernel(const Tensor& /*weights*/,
                                         std::span<const float> /*input*/) override {
    return {};
  }
  std::unique_ptr<ExpertJob> load_experts(std::span<const ExpertTensors> /*layers*/) override {
    return {};
  }
  std::unique_ptr<ModelJob> load_model(const Model& /*model*/, int64_t /*context*/) override {
    return {};
  }
  [[nodiscard]] std::vector<int> thread_ids() const override { return {thread}; }
  void park() override { awake = false; }
  void wake() override { awake = true; }

  char name;
  double seconds;
  int thread;
  bool awake = false;
  bool divisible = false;
  int faults_in_round = kMostRounds;
  int64_t last_calls = 0;
};

struct ScriptedTrial final : Trial {
  struct Side final : ArmTrial {
    Side(ScriptedTrial& owner, ScriptedArm& own) : trial(owner), arm(own) {}

    double time(int round, int64_t calls, Meter& /*meter*/) override {
      if (round == arm.faults_in_round)
        *static_cast<volatile std::byte*>(Buffer(1).data()) = std::byte{1};
      trial.order += arm.name;
      for (const ScriptedArm* other : trial.arms)
        trial.rivals_awake += other != &arm && other->awake ? 1 : 0;
      trial.timed_asleep += arm.awake ? 0 : 1;
      arm.last_calls = calls;
      return arm.seconds * static_cast<double>(calls);
    }
    [[nodiscard]] bool divisible() const override { return arm.divisible; }
    double time_part(int round, Part part, Meter& meter) override {
      // All of an arm's time beyond a second is in its first part.
      const double beyond = time(round, 1, meter) - 1;
      return 1.0 / part.count + (part.index == 0 ? beyond : 0);
    }
    void cool_caches(bool divided) override { trial.evictions += divided ? 1 : 0; }
    std::vector<std::string> check() override {
      trial.checked += arm.name;
      return {};
    }
    [[nodiscard]] Work work() const override { return {1, 1}; }

    ScriptedTrial& trial;
    ScriptedArm& arm;
  };

  std::unique_ptr<ArmTrial> enter(Arm& arm) override {
    return std::make_unique<Side>(*this, *arms.emplace_back(&dynamic_cast<ScriptedArm&>(arm)));
  }

  [[nodiscard]] bool repeats_calls() const override { return tokens == 0; }
  [[nodiscard]] int fixed_rounds() const override { return tokens; }

  int tokens = 0;  // of a decode
  std::vector<ScriptedArm*> arms;
  std::string order;
  std::string checked;
  int rivals_awake = 0;
  int timed_asleep = 0;
  int evictions = 0;
};

TEST(Sampler, EveryRoundTimesEachArmOnceInChangingOrder) {
  ScriptedArm a('a', 1e-5);
  ScriptedArm b('b', 2e-5);
  ScriptedArm c('c', 4e-3);
  ScriptedTrial trial;
  const auto samples = sample_paired(trial, std::vector<Arm*>{&a, &b, &c}, {.seconds_per_arm = 1});

  std::set<std::string> orders;
  for (size_t round = 1; round <= kMostRounds; ++round) {
    const std::string order = trial.order.substr(trial.order.size() - 3 * round, 3);
    EXPECT_TRUE(std::ranges::is_permutation(order, std::string("abc"))) << order;
    orders.insert(order);
  }
  EXPECT_EQ(orders.size(), 6U);
  EXPECT_THAT(samples[1].ns, testing::AllOf(testing::SizeIs(kMostRounds),
                                            testing::Each(testing::DoubleNear(2e4, 1e-6))));
  // A sample lasts a millisecond, or one call if that is longer.
  EXPECT_EQ(a.last_calls, 100);
  EXPECT_EQ(c.last_calls, 1);
}

TEST(Sampler, LongCallsGetFewerRoundsButNeverFewerThanThree) {
  for (const auto& [call, rounds] : {std::pair{0.125, 8U}, std::pair{50.0, 3U}}) {
    ScriptedArm a('a', call);
    ScriptedArm b('b', call);
    ScriptedTrial trial;
    EXPECT_EQ(sample_paired(trial, std::vector<Arm*>{&a, &b}, {.seconds_per_arm = 1})[0].ns.size(),
              rounds);
  }
}

TEST(Sampler, AnArmWithItsOwnThreadsIsParkedWhileAnotherIsTimed) {
  ScriptedArm a('a', 1e-3, 0);
  ScriptedArm b('b', 1e-3, -1);
  ScriptedTrial trial;
  sample_paired(trial, std::vector<Arm*>{&a, &b}, {.seconds_per_arm = 1});
  EXPECT_GT(trial.order.size(), 60U);
  EXPECT_EQ(trial.rivals_awake, 0);
  EXPECT_EQ(trial.timed_asleep, 0);
  EXPECT_FALSE(a.awake || b.awake);
}

TEST(Sampler, LongCallsAlternateInBalancedPartsThatAddUp) {
  ScriptedArm a('a', 1);
  ScriptedArm b('b', 1.5);
  a.divisible = b.divisible = true;
  ScriptedTrial trial;
  const auto samples = sample_paired(trial, std::vector<Arm*>{&a, &b}, {.seconds_per_arm = 1});
  EXPECT_THAT(samples[0].ns, testing::Pointwise(testing::DoubleNear(1), {1e9, 1e9, 1e9}));
  EXPECT_THAT(samples[1].ns, testing::Pointwise(testing::DoubleNear(1), {1.5e9, 1.5e9, 1.5e9}));
  EXPECT_EQ(trial.evictions, 120);
  ASSERT_EQ(trial.order.size(), 2U + 120);
  for (size_t at = 2; at < trial.order.size(); at += 4) {
    EXPECT_THAT(trial.order.substr(at, 4), testing::AnyOf("abba", "baab"));
  }
}

TEST(Sampler, OneArmThatCannotBeDividedKeepsAllCallsWhole) {
  ScriptedArm a('a', 1);
  ScriptedArm b('b', 1);
  a.divisible = true;
  ScriptedTrial trial;
  sample_paired(trial, std::vector<Arm*>{&a, &b}, {.seconds_per_arm = 1});
  EXPECT_EQ(trial.order.size(), 2U + 6);
}

TEST(Sampler, PartsMakeUpForRoundsButOutlastTheirEvictions) {
  EXPECT_EQ(parts_per_call(kMostRounds, 1, 0), 1);
  EXPECT_EQ(parts_per_call(10, 1, 0), 6);
  EXPECT_EQ(parts_per_call(3, 0.09, 0), 4);
  EXPECT_EQ(parts_per_call(3, 1, 0.1), 2);
  EXPECT_EQ(parts_per_call(3, 1, 5), 1);
}

TEST(Sampler, ADisturbedSampleIsFlaggedAndKept) {
  ScriptedArm a('a', 1e-3);
  a.faults_in_round = 7;
  ScriptedTrial trial;
  auto samples = sample_paired(trial, std::vector<Arm*>{&a}, {.seconds_per_arm = 1});
  EXPECT_THAT(samples[0].disturbed["page_faults"], testing::Contains(7));
  EXPECT_LT(samples[0].disturbed["page_faults"].size(), kMostRounds / 2);
  EXPECT_THAT(samples[0].ns, testing::SizeIs(kMostRounds));
}

TEST(Sampler, AShortDecodeGoesThroughItsTokensAgain) {
  for (const auto& [call, rounds] : {std::pair{1e-2, 20U}, {2e-3, 40U}, {1e-5, 80U}}) {
    ScriptedArm a('a', call);
    ScriptedArm b('b', 1);
    ScriptedTrial trial;
    trial.tokens = 20;
    EXPECT_EQ(
        sample_paired(trial, std::vector<Arm*>{&a, &b}, {.seconds_per_arm = 100})[1].ns.size(),
        rounds);
  }
}

TEST(Sampler, EveryArmIsCheckedUnlessItIsSpared) {
  ScriptedArm a('a', 1e-3);
  ScriptedArm b('b', 1e-3);
  ScriptedTrial trial;
  const auto samples = sample_paired(trial, std::vector<Arm*>{&a, &b},
                                     {.seconds_per_arm = 1, .spared_the_check = {0}});
  EXPECT_EQ(trial.checked, "b");
  EXPECT_EQ(samples[0].check_ms, 0);
  EXPECT_GT(samples[1].check_ms, 0);
}

TEST(Sampler, AMissingArmKeepsItsSeatEmpty) {
  ScriptedArm a('a', 1e-3);
  ScriptedTrial trial;
  const auto samples = sample_paired(trial, std::vector<Arm*>{nullptr, &a}, {.seconds_per_arm = 1});
  EXPECT_TRUE(samples[0].ns.empty());
  EXPECT_FALSE(samples[1].ns.empty());
}

}  // namespace
}  // namespace tb
