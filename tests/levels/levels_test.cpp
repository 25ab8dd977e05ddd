// What the levels hand to an arm, seen through a kernel that records its calls.
#include <gmock/gmock.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "arms/variant/variant_arm.h"
#include "helpers/fixtures.h"
#include "levels/quality_check.h"
#include "levels/regimes.h"
#include "levels/roofs.h"
#include "levels/routings.h"
#include "variants/registry.h"

namespace tb {
namespace {

struct Calls {
  std::mutex mutex;
  std::vector<const void*> weights;
  std::multiset<std::string> inputs;  // of the calls that begin a matrix
  double macs = 0;
  float factor = 1;  // applied to every result
};
Calls* recorded = nullptr;

const Variant& plain_q8_0() {
  static const Variant variant = resolve_variant({.kernel = "dot"}, *find_format("q8_0"));
  return variant;
}

void recording_multiply(const tb_product* p) {
  plain_q8_0().kernel->multiply(p);
  for (int64_t t = 0; t < p->tokens.count; ++t) {
    for (int64_t r = p->row_begin; r < p->row_end; ++r)
      p->out[t * p->out_stride + r] *= recorded->factor;
  }
  const std::scoped_lock lock(recorded->mutex);
  recorded->weights.push_back(p->weights);
  std::string input(reinterpret_cast<const char*>(&p->weights), sizeof p->weights);
  for (const void* row : std::span(p->tokens.quantized, p->tokens.count))
    input.append(static_cast<const char*>(row), plain_q8_0().activations->row_bytes(p->k));
  if (p->row_begin == 0) recorded->inputs.insert(input);
  recorded->macs += static_cast<double>((p->row_end - p->row_begin) * p->k * p->tokens.count);
}

class Levels : public testing::Test {
 protected:
  Levels() : kernel_(*plain_q8_0().kernel) {
    recorded = &calls_;
    kernel_.multiply = recording_multiply;
  }

  std::unique_ptr<Arm> recording_arm(int copy = 0) {
    VariantUse choice{.variant = plain_q8_0(), .copy = copy};
    choice.variant.kernel = &kernel_;
    return make_variant_arm(choice, resources_);
  }

  // The work that the level reports for one call, beside what the kernel was really asked for.
  void expect_honest_work(const Workload& workload) {
    const auto arm = recording_arm();
    const auto trial = make_trial(workload, setting_, resources_);
    const auto arm_trial = trial->enter(*arm);
    EXPECT_GT(arm_trial->time(0, 1, meter_), 0);
    const int warm_ups = workload.level() == Level::kKernel ? 1 : 0;
    EXPECT_EQ(arm_trial->work().macs * (1 + warm_ups), calls_.macs);
  }

  Calls calls_;
  tb_kernel kernel_;
  Arena arena_;
  CellResources resources_{binding_of(default_team()), arena_};
  TrialSetting setting_{.seed = 1, .dram_bytes = size_t{4} << 20};
  Meter meter_{{}, resources_.pool.thread_ids()};
};

const Workload kKernelCell{
    .format = "q8_0", .regime = Regime::kDram, .tokens = 3, .shape = KernelShape{1024, 64}};
const Workload kGemmCell{
    .format = "q8_0",
    .tokens = 5,
    .shape = GemmShape{.k = 256, .rows = 128, .experts = 16, .experts_used = 2}};
const Workload kModelCell{.phase = Phase::kPrefill,
                          .format = "q8_0",
                          .tokens = 6,
                          .shape = ModelShape{.model = "smollm2-135m", .layers = 1}};

TEST_F(Levels, KernelCountsTheWorkItDoes) { expect_honest_work(kKernelCell); }

TEST_F(Levels, GemmCountsTheWorkItDoes) { expect_honest_work(kGemmCell); }

TEST_F(Levels, ModelCountsTheWorkItDoes) {
  Workload workload = kModelCell;
  workload.model().all_logits = true;
  expect_honest_work(workload);
}

TEST_F(Levels, NoTwoTimedCallsHaveTheSameInput) {
  for (Workload workload : {kKernelCell, kGemmCell, kModelCell}) {
    workload.regime = Regime::kL2;
    const auto arm = recording_arm();
    const auto trial = make_trial(workload, setting_, resources_);
    const auto arm_trial = trial->enter(*arm);
    calls_.inputs.clear();
    for (int round = 0; round < 3; ++round) arm_trial->time(round, 2, meter_);
    // A `kernel` sample that is preempted while it notes its changes has one, and undoes it.
    const size_t repeats =
        calls_.inputs.size() - std::set(calls_.inputs.begin(), calls_.inputs.end()).size();
    EXPECT_LE(repeats, workload.level() == Level::kKernel ? 2U : 0U) << label(workload);
  }
}

TEST_F(Levels, TheCheckReadsWhatTheTimedCallWrote) {
  for (const Workload& workload : {kKernelCell, kGemmCell, kModelCell}) {
    const auto arm = recording_arm();
    const auto trial = make_trial(workload, setting_, resources_);
    const auto arm_trial = trial->enter(*arm);
    // More calls than there is time to note changes for.
    arm_trial->time(0, workload.level() == Level::kKernel ? 20001 : 3, meter_);
    EXPECT_THAT(arm_trial->check(), testing::IsEmpty());
    calls_.factor = 1.01F;
    arm_trial->time(0, 1, meter_);
    calls_.factor = 1;
    EXPECT_THROW(arm_trial->check(), ArmFault) << label(workload);
    calls_.inputs.clear();
  }
}

TEST_F(Levels, FromDramNoArmGetsAMatrixThatAnotherJustRead) {
  const auto first = recording_arm();
  const auto second = recording_arm();
  const auto trial = make_trial(kKernelCell, setting_, resources_);
  for (Arm* arm : {first.get(), second.get()}) trial->enter(*arm)->time(0, 10, meter_);
  EXPECT_EQ(calls_.weights.size(), 22U);
  EXPECT_EQ(std::set(calls_.weights.begin(), calls_.weights.end()).size(), 22U);
}

TEST_F(Levels, ArmsOfOneLayoutShareWeightsButAControlDoesNot) {
  Workload workload = kKernelCell;
  workload.regime = Regime::kL2;
  const auto trial = make_trial(workload, setting_, resources_);
  std::vector<const void*> seen;
  for (const int copy : {0, 0, 1}) {
    trial->enter(*recording_arm(copy))->time(0, 1, meter_);
    seen.push_back(calls_.weights.back());
  }
  EXPECT_EQ(seen[0], seen[1]);
  EXPECT_NE(seen[0], seen[2]);
}

TEST_F(Levels, QualitySeesADistortedArmAndOneThatOverflows) {
  const auto honest = make_variant_arm({plain_q8_0()}, resources_);
  const auto suspect = recording_arm();
  const auto check = [&](float factor) {
    calls_.factor = factor;
    return check_quality(kModelCell, {.tokens = 8}, setting_, resources_,
                         std::vector{honest.get(), suspect.get()}, std::vector{ArmPair{0, 1}},
                         [](int) {});
  };
  const Quality same = check(1);
  EXPECT_EQ(same.pairs.at(0).from_baseline.mean_kl, 0);
  EXPECT_FALSE(same.pairs.at(0).first_divergence);

  const Quality distorted = check(-1);
  EXPECT_GT(distorted.arms[1].value_or(ArmQuality{}).from_reference.mean_kl,
            100 * distorted.arms[0].value_or(ArmQuality{}).from_reference.mean_kl);
  EXPECT_EQ(distorted.pairs.at(0).first_divergence, 0);

  EXPECT_FALSE(check(INFINITY).arms[1].value_or(ArmQuality{}).finite);
}

TEST_F(Levels, ReplayedRoutingComesFromAForwardPassAndRepeats) {
  const Workload workload{
      .format = "q1_0",
      .tokens = 4,
      .shape = GemmShape{.routing = RoutingKind::kReplay, .model = "qwen3-30b-a3b", .layers = 1}};
  const std::vector<Routing> routings = make_routings(workload, setting_, resources_);
  ASSERT_EQ(routings.size(), 2U);
  EXPECT_EQ(routings[0].experts, 128);
  EXPECT_EQ(routings[0].ids.size(), 4U * 8);
  EXPECT_NE(routings[0].ids, routings[1].ids);
  EXPECT_EQ(routings[0].ids, make_routings(workload, setting_, resources_)[0].ids);
}

TEST(ExpertDealer, KeepsTheTokensPerExpertAndRevisitsNoExpertEarly) {
  const Routing routing = zipf_routing(64, 2, 4, 1, 3);
  const auto sorted_counts = [](const Routing& each) {
    std::vector<int64_t> counts = each.tokens_per_expert();
    std::ranges::sort(counts);
    return counts;
  };
  ExpertDealer dealer(2, 64, 5);
  std::set<std::pair<size_t, int32_t>> visited;
  for (int call = 0; call < 16; ++call) {
    const ExpertDealer::Call dealt = dealer.deal(routing);
    EXPECT_EQ(sorted_counts(dealt.routing), sorted_counts(routing));
    for (const int32_t id : std::set(dealt.routing.ids.begin(), dealt.routing.ids.end())) {
      EXPECT_TRUE(visited.emplace(dealt.layer, id).second);
    }
  }
}

TEST(Regimes, RowsFitTheCacheInWholeTiles) {
  const CacheSizes caches{.l1 = 32 << 10, .l2 = 512 << 10, .l3 = 32 << 20};
  EXPECT_EQ(kernel_rows(*find_format("q8_0"), 4096, Regime::kL2, caches), 64);
  EXPECT_EQ(kernel_rows(*find_format("q1_0"), 4096, Regime::kL2, caches), 448);
  EXPECT_EQ(kernel_rows(*find_format("q8_0"), 4096, Regime::kL1, caches), 4);
  EXPECT_EQ(kernel_rows(*find_format("q8_0"), 17408, Regime::kL1, caches), 0);
}

TEST(TokenIds, AreReadAsPeopleSaveThemAndRefusedByLine) {
  const test::TempDir dir;
  EXPECT_THAT(read_token_ids(dir.write("a", "\xEF\xBB\xBF[1, 2,3]\r\n4 5\r\n"), 10),
              testing::ElementsAre(1, 2, 3, 4, 5));
  EXPECT_THAT(
      [&] { read_token_ids(dir.write("b", "1 2 3\n4 10"), 10); },
      testing::ThrowsMessage<InputError>(testing::HasSubstr("b:2: '10' is not a token id")));
}

}  // namespace
}  // namespace tb
