// The two output checks, on right results and on results with one fault planted.
#include <gmock/gmock.h>

#include <cmath>

#include "machine/affinity.h"
#include "model/synthetic.h"
#include "proof/checks/estimate.h"
#include "proof/checks/projection.h"
#include "proof/checks/repeat.h"
#include "support/random.h"

namespace tb {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr int64_t kLength = 1024;
constexpr int64_t kRows = 150;
constexpr int64_t kTokens = 70;

// The results are about 1 in size.
class OutputChecks : public testing::TestWithParam<const char*> {
 protected:
  OutputChecks() {
    fill_gaussian(input_, 2);
    multiply();
  }

  void multiply() {
    std::vector<std::byte> row(activations_.row_bytes(kLength));
    for (int64_t t = 0; t < kTokens; ++t) {
      activations_.quantize(&input_[t * kLength], row.data(), kLength);
      for (int64_t r = 0; r < kRows; ++r)
        out_[t * kRows + r] =
            find_reference_dot(format_, activations_)(weights_.row(r), row.data(), kLength);
    }
  }

  void project() {
    const std::string activations(activations_.name);
    check_by_projection({weights_, rows_of(input_.data(), kTokens, kLength), out_.data()},
                        {.weight_format = GetParam(), .activation_format = activations.c_str()},
                        random_.next(), pool_);
  }

  void estimate() {
    check_against(estimate_product(weights_, rows_of(input_.data(), kTokens, kLength),
                                   std::vector<int32_t>(kTokens), pool_),
                  out_.data());
  }

  void expect_each_element_counts(void (OutputChecks::*check)(), float error) {
    for (int i = 0; i < 20; ++i) {
      const auto at = static_cast<int64_t>(i == 0 ? out_.size() - 1 : random_.below(out_.size()));
      const float right = std::exchange(out_[at], i == 1 ? NAN : out_[at] + error);
      EXPECT_THAT([&] { (this->*check)(); }, ThrowsMessage<ArmFault>(HasSubstr(fmt::format(
                                                 "row {} of token {} ", at % kRows, at / kRows))));
      out_[at] = right;
    }
  }

  void expect_each_element_projected(float error) {
    expect_each_element_counts(&OutputChecks::project, error);
  }
  void expect_each_element_estimated(float error) {
    expect_each_element_counts(&OutputChecks::estimate, error);
  }

  const Format& format_ = *find_format(GetParam());
  const Format& activations_ = *find_format(format_.usual_activations);
  Arena arena_;
  ThreadPool pool_{{original_affinity().front(), original_affinity().back()}};
  Random random_{3};
  Tensor weights_ = synthetic_tensor(format_, kLength, kRows, 1, 1, arena_);
  std::vector<float> input_ = std::vector<float>(kTokens * kLength);
  std::vector<float> out_ = std::vector<float>(kTokens * kRows);
};

TEST_P(OutputChecks, RightResultsPassWithOutliersZerosAndAnOverflow) {
  input_[5] = 3000;
  std::fill_n(&input_[kLength], kLength, 0);
  for (int64_t i = 2 * kLength; i < 3 * kLength; ++i) input_[i] *= 1e-6F;
  input_[3 * kLength] = INFINITY;
  multiply();
  EXPECT_NO_THROW(project());
  EXPECT_NO_THROW(estimate());
}

TEST_P(OutputChecks, TheProjectionFindsOneElementThatIsATenthOfAPercentOff) {
  expect_each_element_projected(1e-3F);
}

TEST_P(OutputChecks, TheProjectionFindsTwoTokensThatAreSwapped) {
  std::swap_ranges(out_.data(), &out_[kRows], &out_[kRows]);
  EXPECT_THROW(project(), ArmFault);
}

TEST_P(OutputChecks, ALargeTokenHidesNoFaultInASmallOne) {
  for (int64_t i = 0; i < kLength; ++i) input_[i] *= 1e5F;
  multiply();
  out_.back() += 1e-3F;
  EXPECT_THROW(project(), ArmFault);
}

TEST_P(OutputChecks, TheEstimateFindsOneElementThatIsAQuarterOff) {
  expect_each_element_estimated(0.25F);
}

TEST_P(OutputChecks, TheEstimateFindsAllElementsFivePercentOff) {
  for (float& value : out_) value += 0.05F;
  EXPECT_THROW(estimate(), ArmFault);
}

INSTANTIATE_TEST_SUITE_P(Formats, OutputChecks, testing::Values("q8_0", "q4_k", "q1_0", "tq2_0"));

// As when a Q1_0 embedding meets a row with the same signs, in a build with BF16 scales.
TEST(Estimate, AllowsHalfAStepWhereAllActivationsRoundAlike) {
  constexpr int64_t kLong = 16384;
  Arena arena;
  ThreadPool pool({original_affinity().front()});
  const Tensor weights = synthetic_tensor(*find_format("q1_0"), kLong, 1, 1, 1, arena);
  std::vector<float> input(kLong);
  weights.format->dequantize(weights.data, input.data(), kLong);
  for (float& value : input) value = std::copysign(1.0F, value);
  const Estimate estimate =
      estimate_product(weights, rows_of(input.data(), 1, kLong), std::vector<int32_t>(1), pool);
  const float half_a_step_off = estimate.values[0] * (1 + 1.0F / 254);
  EXPECT_NO_THROW(check_against(estimate, &half_a_step_off));
  const float two_steps_off = estimate.values[0] * (1 + 2.0F / 127);
  EXPECT_THROW(check_against(estimate, &two_steps_off), ArmFault);
}

TEST(Repeat, TheTimedOutputMustHaveTheRepeatsBits) {
  const std::vector<float> timed = {1, NAN, 3};
  EXPECT_NO_THROW(require_same_output(timed, timed));
  EXPECT_THAT([&] { require_same_output(timed, std::vector<float>{1, NAN, 3.000001F}); },
              ThrowsMessage<ArmFault>(HasSubstr("output 2")));
}

}  // namespace
}  // namespace tb
