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
Proof checked(const Change& change) {
  const ParityCase shape{DataKind::kQuantized, 16, 256, 5};
  FloatParity parity(*find_format("q3_k"), 1);
  const FloatOperands operands = parity.make(shape);
  std::vector<float> weights(operands.weights.elements());
  operands.weights.format->dequantize(operands.weights.data, weights.data(), std::ssize(weights));
  std::vector<float> input = operands.input;
  change(weights, input);
  std::vector<float> out;
  for (auto token = input.begin(); token != input.end(); token += 256) {
    for (auto row = weights.begin(); row != weights.end(); row += 256)
      out.push_back(static_cast<float>(std::inner_product(row, row + 256, token, 0.0)));
  }
  Proof proof;
  const bool passed = parity.check("MUL_MAT", shape, operands, out, proof);
  EXPECT_EQ(passed, proof.failure == Failure::kNone);
  return proof;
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
