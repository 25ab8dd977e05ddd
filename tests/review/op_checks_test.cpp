#include <gmock/gmock.h>
#include <sched.h>

#include <bit>
#include <cmath>

#include "model/synthetic.h"
#include "proof/checks/op_difference.h"
#include "proof/checks/op_reference.h"

namespace tb {
namespace {

using testing::FloatNear;
using testing::HasSubstr;
using testing::Pointwise;

int32_t word(float value) { return std::bit_cast<int32_t>(value); }

std::vector<float> reference_of(const std::string& op, std::vector<int32_t> parameters,
                                std::array<int64_t, 4> sizes,
                                const std::vector<DenseOperand>& sources) {
  parameters.resize(16);
  const OpShape node{op == "SWIGLU" ? "GLU" : op,
                     op,
                     parameters,
                     {"f32", sizes},
                     std::vector<Operand>(sources.size())};
  ThreadPool pool({sched_getcpu()});
  return reference_result(node, sources, pool).value_or(DenseOperand{}).values;
}

auto is_about(const std::vector<float>& expected) { return Pointwise(FloatNear(1e-5F), expected); }

TEST(OpReference, AttentionWeighsTheValuesThatTheMaskShows) {
  const DenseOperand queries{{1, 2, 1, 1}, {1, 1}};
  const DenseOperand keys{{1, 2, 1, 1}, {0, 2 * std::log(3.0F)}};
  const DenseOperand values{{1, 2, 1, 1}, {4, 8}};
  const DenseOperand mask{{2, 2, 1, 1}, {0, -INFINITY, 0, 0}};
  EXPECT_THAT(
      reference_of(kFlashAttention, {word(0.5F)}, {1, 1, 2, 1}, {queries, keys, values, mask}),
      is_about({4, 7}));
  EXPECT_THAT(reference_of(kFlashAttention, {word(0.5F), word(8)}, {1, 1, 2, 1},
                           {queries, keys, values, mask}),
              testing::IsEmpty());  // ALiBi
}

TEST(OpReference, RowOpsGiveTheirDefinitions) {
  const DenseOperand row{{2, 1, 1, 1}, {3, 4}};
  EXPECT_THAT(reference_of("L2_NORM", {}, row.sizes, {row}), is_about({0.6F, 0.8F}));
  EXPECT_THAT(reference_of("RMS_NORM", {word(3.5F)}, row.sizes, {row}), is_about({0.75F, 1}));
  EXPECT_THAT(reference_of("NORM", {}, row.sizes, {row}), is_about({-1, 1}));
  EXPECT_THAT(reference_of("SOFT_MAX", {word(std::log(3.0F))}, row.sizes, {row}),
              is_about({0.25F, 0.75F}));
  EXPECT_THAT(reference_of("SWIGLU", {0, 1}, {1, 1, 1, 1}, {row}),
              is_about({3 * 4 / (1 + std::exp(-4.0F))}));
}

class OpDifference : public testing::Test {
 protected:
  OpDifference() { fill_gaussian(expected_.values, 1); }

  template <class Change>
  std::string after(const Change& change) {
    DenseOperand result = expected_;
    for (size_t i = 0; i < result.values.size(); ++i) change(i, result.values[i]);
    return op_difference(node_, expected_, result);
  }

 private:
  OpShape node_{
      .op = kFlashAttention, .result = {"f32"}, .sources = {{"f32"}, {"f16", {128, 4096, 1, 1}}}};
  DenseOperand expected_{{128, 64, 1, 1}, std::vector<float>(size_t{128} * 64)};
};

TEST_F(OpDifference, AllowsRoundingButNoWrongFactorOfTheSameSize) {
  EXPECT_EQ(after([](size_t i, float& value) { value *= i % 2 == 0 ? 1.02F : 0.98F; }), "");
  EXPECT_THAT(after([](size_t, float& value) { value *= 1.02F; }), HasSubstr("1.0200 times"));
  EXPECT_THAT(after([](size_t i, float& value) { value *= i % 2 == 0 ? 1.05F : 0.95F; }),
              HasSubstr("err by 5%"));
}

TEST_F(OpDifference, FindsOneBadOrUnwrittenElement) {
  EXPECT_THAT(after([](size_t i, float& value) { value += i == 130 ? 2 : 0; }),
              HasSubstr("element 2 of row 1"));
  EXPECT_THAT(after([](size_t i, float& value) { value = i == 5 ? NAN : value; }),
              HasSubstr("is nan"));
}

}  // namespace
}  // namespace tb
