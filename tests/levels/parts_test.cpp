// Calls in parts, seen through a kernel that adds up what it is asked for and what it computes.
#include <gmock/gmock.h>

#include <atomic>
#include <bit>
#include <numeric>
#include <thread>

#include "arms/variant/variant_arm.h"
#include "levels/trial.h"
#include "variants/registry.h"

namespace tb {
namespace {

std::atomic<int64_t> summed_macs = 0;
std::atomic<uint32_t> summed_bits = 0;

const Variant& summed_variant() {
  static const Variant variant = resolve_variant({.kernel = "dot"}, *find_format("q8_0"));
  return variant;
}

void summing_multiply(const tb_product* p) {
  summed_variant().kernel->multiply(p);
  summed_macs += (p->row_end - p->row_begin) * p->k * p->tokens.count;
  for (int64_t t = 0; t < p->tokens.count; ++t) {
    for (int64_t r = p->row_begin; r < p->row_end; ++r) {
      summed_bits += std::bit_cast<uint32_t>(p->out[t * p->out_stride + r]);
    }
  }
}

class Parts : public testing::TestWithParam<Workload> {
 protected:
  static constexpr int kParts = 4;

  Parts() { kernel_.multiply = summing_multiply; }

  std::unique_ptr<ArmTrial> enter() {
    VariantUse choice{summed_variant()};
    choice.variant.kernel = &kernel_;
    Arm& arm = *arms_.emplace_back(make_variant_arm(choice, resources_));
    arm.slower_percent = 1;
    return trial_->enter(arm);
  }

  tb_kernel kernel_ = *summed_variant().kernel;
  Arena arena_;
  CellResources resources_{binding_of({}), arena_};
  std::vector<std::unique_ptr<Arm>> arms_;
  std::unique_ptr<Trial> trial_ = make_trial(GetParam(), {.dram_bytes = 1 << 20}, resources_);
  Meter meter_{{}, resources_.pool.thread_ids()};
};

TEST_P(Parts, InterleavedTheyComputeWhatWholeCallsDoInLikeShares) {
  const std::array sides = {enter(), enter()};
  ASSERT_TRUE(sides[0]->divisible());
  summed_macs = summed_bits = 0;
  for (const auto& side : sides) side->time(0, 1, meter_);
  const int64_t whole_macs = summed_macs.exchange(0);
  const uint32_t whole_bits = summed_bits.exchange(0);

  int64_t macs = 0;
  for (Part part{0, kParts}; part.index < kParts; ++part.index) {
    for (const auto& side : sides) {
      side->cool_caches(true);
      side->time_part(0, part, meter_);
    }
    EXPECT_GT(summed_macs, whole_macs / kParts / 3) << part.index;
    macs += summed_macs.exchange(0);
  }
  EXPECT_EQ(macs, whole_macs);
  EXPECT_EQ(summed_bits, whole_bits);
}

TEST_P(Parts, TheProfileHoldsNoneOfTheTimeBetweenThem) {
  const auto side = enter();
  double seconds = 0;
  for (Part part{0, kParts}; part.index < kParts; ++part.index) {
    seconds += side->time_part(0, part, meter_);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  double profiled = 0;
  for (const double operation : side->profile()->operations) profiled += operation;
  for (const ProductTime& product : side->profile()->products) profiled += product.total();
  EXPECT_LE(profiled, seconds);
}

INSTANTIATE_TEST_SUITE_P(
    Levels, Parts,
    testing::Values(
        Workload{.format = "q8_0", .tokens = 12, .shape = GemmShape{1024, 2048}},
        Workload{.format = "q8_0",
                 .tokens = 40,
                 .shape = GemmShape{.k = 256, .rows = 256, .experts = 16, .experts_used = 2}},
        Workload{.phase = Phase::kPrefill,
                 .format = "q8_0",
                 .tokens = 12,
                 .shape = ModelShape{.model = "smollm2-135m", .layers = 1}}),
    [](const auto& each) { return std::to_string(each.index); });

}  // namespace
}  // namespace tb
