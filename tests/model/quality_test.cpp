#include "model/quality.h"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace tb::test {
namespace {

// With a shift that would overflow a careless softmax.
std::vector<float> logits_of(std::vector<float> probabilities) {
  for (float& p : probabilities) p = std::log(p) + 1000;
  return probabilities;
}

TEST(Quality, MeasuresDivergenceFromTheReference) {
  const std::vector<float> reference = logits_of({0.4, 0.6, 0.75, 0.25});
  const std::vector<float> candidate = logits_of({0.4, 0.6, 0.1, 0.9});
  const double kl = 0.75 * std::log(7.5) + 0.25 * std::log(0.25 / 0.9);
  const Divergence result = divergence(reference, candidate, 2);
  EXPECT_NEAR(result.worst_kl, kl, 1e-3);
  EXPECT_NEAR(result.mean_kl, kl / 2, 1e-3);
  EXPECT_EQ(result.top_agreement, 0.5);
  EXPECT_NEAR(result.largest_difference, std::log(7.5), 1e-3);

  EXPECT_EQ(divergence(reference, reference, 2).worst_kl, 0);
}

TEST(Quality, ScoresEachRowOnTheNextToken) {
  const std::vector<float> logits = logits_of({0.5, 0.5, 0.875, 0.125, 0.99, 0.01});
  const Perplexity result = perplexity(logits, std::vector{0, 0, 1}, 2);
  EXPECT_NEAR(result.value, 4, 1e-3);  // the geometric mean of 2 and 8
  EXPECT_NEAR(result.error, 4 * std::log(2), 1e-3);
}

TEST(Quality, SamplesFromTheSoftmax) {
  const std::vector<float> row = logits_of({0.1, 0.7, 0.2});
  Random random(1);
  std::vector<int> counts(3);
  for (int i = 0; i < 10000; ++i) ++counts[sample_token(row, random)];
  EXPECT_NEAR(counts[0], 1000, 120);
  EXPECT_NEAR(counts[2], 2000, 160);
}

TEST(Quality, NoticesLogitsThatAreNotFinite) {
  EXPECT_TRUE(all_finite(std::vector{1.0F, -1e38F}));
  EXPECT_FALSE(all_finite(std::vector{1.0F, NAN}));
  EXPECT_FALSE(all_finite(std::vector{-INFINITY, 1.0F}));
}

}  // namespace
}  // namespace tb::test
