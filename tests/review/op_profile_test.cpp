#include "judge/op_profile.h"

#include <gmock/gmock.h>

namespace tb {
namespace {

TEST(OpProfile, SharesAreOfTheTimedCallAndAreNotScaledToFit) {
  const ArmSamples pass{.ns = {90, 100, 400},
                        .ops = {{"ADD", "f32", false, 20}, {kMulMat, "q4_k", true, 60}}};
  const std::vector<OpShare> shares = op_shares(std::array{&pass});
  ASSERT_EQ(shares.size(), 2);
  EXPECT_EQ(shares[0].op, kMulMat);
  EXPECT_DOUBLE_EQ(shares[0].share, 0.6);
  EXPECT_DOUBLE_EQ(total_share(shares), 0.8);
}

TEST(OpProfile, EachTimedPartSpeedsUpByItsOwnCell) {
  CellVerdict model{.workload = {.format = "all", .shape = ModelShape{}}, .ratio = 1.5};
  model.baseline_result = ArmResult{.ops = {{kMulMat, "q4_k", true, 0.5},
                                            {kFlashAttention, "f16", false, 0.2},
                                            {kMulMat, "f16", true, 0.3}}};
  const std::vector<CellVerdict> cells = {
      {.workload = {.format = "q4_k", .shape = KernelShape{}}, .ratio = 9, .op = kMulMat},
      {.workload = {.format = "q4_k", .shape = GemmShape{}}, .ratio = 2, .op = kMulMat},
      {.workload = {.phase = Phase::kPrefill, .format = "f16", .shape = GemmShape{}},
       .ratio = 9,
       .op = kMulMat},
      {.workload = {.format = "f16", .shape = OpShape{}}, .ratio = 4, .op = kFlashAttention}};
  predict_from_ops(model, cells);
  EXPECT_DOUBLE_EQ(*model.replaced_share, 0.7);
  EXPECT_DOUBLE_EQ(*model.predicted_ratio, 1 / (0.25 + 0.05 + 0.3));
}

}  // namespace
}  // namespace tb
