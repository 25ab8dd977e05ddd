// Every tier's float operations, natively or emulated, against their definitions in doubles.
#include <algorithm>
#include <bit>
#include <cmath>

#include "formats/half.h"
#include "model/model_fixtures.h"
#include "ops/model_ops.h"
#include "variants/registry.h"

namespace tb::test {
namespace {

std::vector<const tb_module*> runnable_modules() {
  std::vector<const tb_module*> modules;
  for (const Tier& tier : all_tiers()) {
    if (tier.is_partial) continue;
    const tb_module* module = tier_module(tier);
    const auto member = std::ranges::find(all_variants(), &tier, &Variant::tier);
    if (module == nullptr && member != all_variants().end()) {
      module = emulated_variant(*member).value_or(Variant{}).module;
    }
    if (module != nullptr) modules.push_back(module);
  }
  return modules;
}

class FloatOps : public testing::TestWithParam<const tb_module*> {
 protected:
  template <class Definition>
  static void expect_values(const std::vector<float>& actual, const Definition& definition) {
    for (int64_t i = 0; i < std::ssize(actual); ++i) {
      const double expected = definition(i);
      ASSERT_NEAR(actual[i], expected, 1e-5 * (1 + std::abs(expected)))
          << i << " of " << actual.size();
    }
  }

  static double dot(const float* a, const float* b, int64_t n, int64_t b_step = 1) {
    double sum = 0;
    for (int64_t i = 0; i < n; ++i) sum += static_cast<double>(a[i]) * b[i * b_step];
    return sum;
  }

  static double logistic(double x) { return 1 / (1 + std::exp(-x)); }

  const tb_model_ops& ops_ = *GetParam()->model_ops;
};

TEST_P(FloatOps, Elementwise) {
  for (const int64_t n : {3, 16, 203}) {
    std::vector<float> a = gaussian(n, 1);
    a[0] = 200;
    a[1] = -200;
    const std::vector<float> b = gaussian(n, 2);
    std::vector<float> out = b;
    ops_.add_scaled(a.data(), 3, n, out.data());
    expect_values(out, [&](int64_t i) { return b[i] + 3.0 * a[i]; });
    ops_.product(a.data(), b.data(), n, out.data());
    expect_values(out, [&](int64_t i) { return a[i] * b[i]; });
    ops_.silu_product(a.data(), b.data(), n, out.data());
    expect_values(out, [&](int64_t i) { return a[i] * logistic(a[i]) * b[i]; });
    ops_.sigmoid_product(a.data(), b.data(), n, out.data());
    expect_values(out, [&](int64_t i) { return logistic(a[i]) * b[i]; });
    ops_.rms_norm(b.data(), a.data(), 0.5, n, out.data());
    const double root = std::sqrt(dot(b.data(), b.data(), n) / n + 0.5);
    expect_values(out, [&](int64_t i) { return b[i] / root * a[i]; });

    std::vector<Half> halves(n);
    for (int64_t i = 0; i < n; ++i) halves[i] = to_half(a[i]);
    ops_.widen(halves.data(), n, out.data());
    expect_values(out, [&](int64_t i) { return to_float(halves[i]); });
  }
}

TEST_P(FloatOps, Rope) {
  constexpr int64_t kPairs = 21;
  const std::vector<float> turns = gaussian(2 * kPairs, 1);
  const std::vector<float> x = gaussian(2 * kPairs, 2);
  const auto turned = [&](int64_t pair, bool second, float u, float v) {
    return second ? u * turns[kPairs + pair] + v * turns[pair]
                  : u * turns[pair] - v * turns[kPairs + pair];
  };
  std::vector<float> out = x;
  ops_.rope_halves(turns.data(), kPairs, out.data());
  expect_values(out, [&](int64_t i) {
    return turned(i % kPairs, i >= kPairs, x[i % kPairs], x[i % kPairs + kPairs]);
  });
  out = x;
  ops_.rope_neighbours(turns.data(), kPairs, out.data());
  expect_values(out, [&](int64_t i) { return turned(i / 2, i % 2 == 1, x[i & ~1], x[i | 1]); });
}

TEST_P(FloatOps, Hadamard) {
  for (const int64_t block : {1, 4, 128}) {
    const std::vector<float> x = gaussian(3 * block, 1);
    std::vector<float> out = x;
    ops_.hadamard(out.data(), 3 * block, block);
    expect_values(out, [&](int64_t i) {
      double sum = 0;
      for (int64_t j = 0; j < block; ++j) {
        const bool odd = std::popcount(static_cast<uint64_t>(i & j)) % 2 == 1;
        sum += (odd ? -1.0 : 1.0) * x[i - i % block + j];
      }
      return sum / std::sqrt(block);
    });
  }
}

TEST_P(FloatOps, Dots) {
  constexpr int64_t kRows = 11;
  constexpr int64_t kLength = 37;
  const std::vector<float> weights = gaussian(kRows * kLength, 1);
  const std::vector<float> x = gaussian(8 * kLength, 2);
  std::vector<const void*> inputs(8);
  for (int64_t t = 0; t < 8; ++t) inputs[t] = &x[t * kLength];
  std::vector<float> out(8 * kRows);
  ops_.dots(weights.data(), kRows, kLength, inputs.data(), 8, out.data(), kRows);
  expect_values(out, [&](int64_t i) {
    return dot(&weights[i % kRows * kLength], &x[i / kRows * kLength], kLength);
  });
}

TEST_P(FloatOps, RoundsToHalves) {
  const std::vector<float> floats = gaussian(1003, 1);
  std::vector<Half> halves(floats.size());
  ops_.store_halves(halves.data(), floats.data(), std::ssize(floats));
  for (size_t i = 0; i < floats.size(); ++i) ASSERT_EQ(halves[i].bits, to_half(floats[i]).bits);
}

TEST_P(FloatOps, Convolution) {
  const std::vector<float> x = gaussian(2 * 48, 1);
  const std::vector<float> weights = gaussian(2 * 48, 2);
  std::vector<float> out(48);
  ops_.convolve(x.data(), weights.data(), 2, 48, out.data());
  expect_values(out, [&](int64_t i) {
    const double sum = x[i] * weights[i] + x[48 + i] * weights[48 + i];
    return sum * logistic(sum);
  });
}

TEST_P(FloatOps, DeltaRule) {
  constexpr int64_t kSize = 80;
  constexpr int64_t kTokens = 3;
  std::vector<float> x = gaussian(kTokens * 3 * kSize, 1);
  for (float& value : x) value /= 4;
  const float gates[2 * kTokens] = {0.9, 0.1, 0.5, 0.2, 0.7, 0.15};
  std::vector<float> state(kSize * kSize);
  std::vector<float> out(kTokens * kSize);
  ops_.delta_rule({state.data(), kSize, kTokens, x.data(), &x[kSize], &x[2 * kSize], 3 * kSize,
                   gates, gates + 1, 2, out.data(), kSize});
  expect_values(out, [&](int64_t i) {
    std::vector<float> column(kSize);
    for (int64_t t = 0; t <= i / kSize; ++t) {
      const float* key = &x[(3 * t + 1) * kSize];
      for (float& cell : column) cell *= gates[2 * t];
      const double change =
          gates[2 * t + 1] * (key[kSize + i % kSize] - dot(key, column.data(), kSize));
      for (int64_t row = 0; row < kSize; ++row) column[row] += key[row] * change;
    }
    return dot(&x[i / kSize * 3 * kSize], column.data(), kSize);
  });
}

INSTANTIATE_TEST_SUITE_P(Tiers, FloatOps, testing::ValuesIn(runnable_modules()),
                         [](const auto& instance) { return std::string(instance.param->tier); });

}  // namespace
}  // namespace tb::test
