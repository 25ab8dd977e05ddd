#include "ggml/float_parity.h"

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "formats/rounding.h"

namespace tb {
namespace {

using Change = std::function<void(std::span<float> weights, std::span<float> activations)>;

void round_to_bytes(std::span<float> values, size_t group, float (*round)(float)) {
  for (size_t first = 0; first < values.size(); first += group) {
    const float scale = largest_magnitude(&values[first], static_cast<int>(group)) / 127;
    for (float& value : values.subspan(first, group))
      value = scale > 0 ? round(value / scale) * scale : 0;
  }
}

// A product as a build might compute it, in float64 after `change`.
Proof checked(FloatParity& parity, const ParityCase& shape, const Change& change) {
  const FloatOperands operands = parity.make(shape);
  std::vector<float> weights(operands.weights.elements());
  operands.weights.format->dequantize(operands.weights.data, weights.data(), std::ssize(weights));
  std::vector<float> input = operands.input;
  change(weights, input);
  std::vector<float> out;
  for (auto token = input.begin(); token != input.end(); token += shape.k) {
    for (auto row = weights.begin(); row != weights.end(); row += shape.k)
      out.push_back(static_cast<float>(std::inner_product(row, row + shape.k, token, 0.0)));
  }
  Proof proof;
  const bool passed = parity.check("MUL_MAT", shape, operands, out, proof);
  EXPECT_EQ(passed, proof.failure == Failure::kNone);
  return proof;
}

Proof checked(const Change& change) {
  FloatParity parity(*find_format("q3_k"), "q8_k", 1);
  return checked(parity, {DataKind::kQuantized, 16, 256, 5}, change);
}

TEST(FloatParity, PassesAnyQuantizerThatRoundsToNearest) {
  for (const size_t group : {32, 256}) {
    const Proof proof =
        checked([&](auto, auto input) { round_to_bytes(input, group, std::roundf); });
    EXPECT_EQ(proof.failure, Failure::kNone);
    EXPECT_FALSE(proof.requantizes);
    EXPECT_EQ(proof.parity.results, 16 * 5);
  }
}

TEST(FloatParity, TellsWeightsThatAreRoundedAgain) {
  const Proof proof = checked([](auto weights, auto input) {
    round_to_bytes(input, 32, std::roundf);
    round_to_bytes(weights, 256, std::roundf);
  });
  EXPECT_EQ(proof.failure, Failure::kNone);
  EXPECT_TRUE(proof.requantizes);
  EXPECT_THAT(proof.reason, testing::HasSubstr("MUL_MAT on quantized data"));
}

TEST(FloatParity, TellsASmallWrongScaleFromRounding) {
  const Proof proof = checked([](auto weights, auto input) {
    round_to_bytes(input, 32, std::roundf);
    for (float& weight : weights) weight *= 1.01F;
  });
  EXPECT_EQ(proof.failure, Failure::kWrongValue);
  EXPECT_THAT(proof.reason, testing::HasSubstr("are 1.0100 times"));
}

// KleidiAI's Q8_0.
TEST(FloatParity, AllowsOneScaleForARowOnlyWhereALayoutHasThat) {
  const auto outcome = [](bool row_scales) {
    const ParityCase shape{DataKind::kHeavyTailed, 16, 1024, 5};
    FloatParity parity(*find_format("q8_0"), "q8_0", 1, row_scales);
    return checked(parity, shape, [](auto weights, auto input) {
      round_to_bytes(weights, 1024, std::roundf);
      round_to_bytes(input, 1024, std::roundf);
    });
  };
  EXPECT_EQ(outcome(false).failure, Failure::kWrongValue);
  EXPECT_EQ(outcome(true).failure, Failure::kNone);
  EXPECT_TRUE(outcome(true).requantizes);
}

TEST(FloatParity, FailsOneLostActivation) {
  const Proof proof = checked([](auto, auto input) {
    round_to_bytes(input, 32, std::roundf);
    for (size_t at = 255; at < input.size(); at += 256) input[at] = 0;
  });
  EXPECT_EQ(proof.failure, Failure::kWrongValue);
  EXPECT_THAT(proof.reason, testing::HasSubstr("K = 256"));
}

}  // namespace
}  // namespace tb
