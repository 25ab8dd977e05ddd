#include "proof/parity.h"

#include <gmock/gmock.h>

#include <algorithm>
#include <cfenv>
#include <cmath>
#include <cstring>
#include <set>

#include "formats/q8_0.h"
#include "proof/faulty_kernel.h"
#include "proof/parity_data.h"
#include "proof/parity_oracle.h"

namespace tb {
namespace {

using test::FaultyKernel;
using test::only_cases;
using test::Outcome;
using test::parity_of;
using testing::HasSubstr;

constexpr int64_t kLong = 17408;
constexpr int64_t kLongest = 53248;

Outcome quick_parity(const FaultyKernel& kernel, uint64_t seed = 1) {
  const auto is_quick = [](const ParityCase& shape) { return shape.macs() <= 10 * kLong; };
  return parity_of(kernel.descriptor, seed, {.supply = only_cases(is_quick)});
}

using Pairing = std::pair<const char*, const char*>;

std::vector<Pairing> usual_pairings() {
  std::vector<Pairing> pairings = {{"q3_k", "q8_ks"}, {"q8_0", "q8_k"}, {"q1_0", "q8_0_g128"}};
  for (const Format& format : all_formats()) {
    if (format.has_kernels())
      pairings.emplace_back(format.name.data(), format.usual_activations.data());
  }
  return pairings;
}

class EveryPairing : public testing::TestWithParam<Pairing> {
 protected:
  FaultyKernel kernel{GetParam().first, GetParam().second};
};

TEST_P(EveryPairing, OneProductOffByOneInTheLongestRowIsCaught) {
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    const float smallest_product_of_scales = 0x1p-10F;
    return kernel.reference(w, a, k) + (k == kLongest ? smallest_product_of_scales : 0);
  };
  const auto is_longest = [](const ParityCase& shape) {
    return shape.k == kLongest && shape.data == DataKind::kExactSums;
  };
  const Outcome parity = parity_of(kernel.descriptor, 1, {.supply = only_cases(is_longest)});
  EXPECT_EQ(parity.failure, Failure::kWrongExactSum) << parity.reason;
  EXPECT_THAT(parity.reason, HasSubstr("K = 53248"));
}

// Element by element, backwards, with the weights raised by their largest magnitude and that
// offset taken off only at the end: far more rounding than any kernel would risk.
TEST_P(EveryPairing, ExactSumsLeaveRoomForOffsetsAndAnyOrder) {
  const Operands operands =
      OperandSource(kernel.descriptor, 2).make({DataKind::kExactSums, 5, kLongest, 1});
  const auto expected = expected_results(kernel.descriptor, operands)[0];
  const auto x = decoded(kernel.activations, operands.tokens.distinct[0]);
  EXPECT_EQ(std::ranges::count(x, 0), 0);
  for (size_t r = 0; r < expected.size(); ++r) {
    const auto w = decoded(kernel.weights, operands.weights.distinct[r]);
    const float offset = largest_magnitude(w.data(), kLongest);
    float raised = 0;
    float correction = 0;
    for (int64_t i = kLongest - 1; i >= 0; --i) {
      raised += (w[i] + offset) * x[i];
      correction += offset * x[i];
    }
    EXPECT_EQ(raised - correction, expected[r].sum);
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, EveryPairing, testing::ValuesIn(usual_pairings()),
                         [](const auto& test) {
                           return std::string(test.param.first) + "_by_" + test.param.second;
                         });

TEST(Parity, TheReferencePassesWithNothingDiffering) {
  FaultyKernel kernel;
  kernel.descriptor.exactness = TB_EXACT;
  const Outcome parity = quick_parity(kernel);
  EXPECT_EQ(parity.failure, Failure::kNone) << parity.reason;
  EXPECT_GT(parity.results, 1000);
  EXPECT_EQ(parity.differing, 0);
  EXPECT_GT(parity.worst_error, 0);
}

TEST(Parity, CoversTheAwkwardShapes) {
  const FaultyKernel kernel;
  const int64_t block = KernelFormats(kernel.descriptor).shortest_row();
  Random random(1);
  std::set<int64_t> blocks, rows, tokens;
  for (const ParityCase& shape : parity_cases(kernel.descriptor, block, random)) {
    blocks.insert(shape.k / 32);
    rows.insert(shape.rows);
    tokens.insert(shape.tokens);
  }
  EXPECT_THAT(blocks, testing::IsSupersetOf({1, 2, 3, 8, 17, 18, 48, 128, 160, 520, 544}));
  EXPECT_THAT(rows, testing::IsSupersetOf({1, 2, 3, 17, 151669}));
  EXPECT_THAT(tokens, testing::IsSupersetOf({1, 2, 3, 16, 70, 260}));
}

TEST_P(EveryPairing, BothPathsTakeEveryRemainderOfAnUnrolledLoop) {
  kernel.descriptor.tile_tokens = 6;
  const int64_t block = KernelFormats(kernel.descriptor).shortest_row();
  Random random(1);
  std::set<int64_t> one_token, tile;
  for (const ParityCase& shape : parity_cases(kernel.descriptor, block, random)) {
    if (shape.data != DataKind::kExactSums) continue;
    if (shape.tokens == 1) one_token.insert(shape.k / block);
    if (shape.tokens > 6) tile.insert(shape.k / block);
  }
  for (int64_t blocks = 1; blocks <= 48; ++blocks)
    EXPECT_TRUE(one_token.contains(blocks) && tile.contains(blocks)) << blocks;
}

TEST(Parity, AFaultThatNeedsManyRowsAndManyTokensIsCaught) {
  FaultyKernel kernel;
  for (const auto& least : {ParityCase{.rows = 256, .tokens = 128},
                            {.rows = 1024, .tokens = 32},
                            {.rows = 64, .tokens = 512},
                            {.rows = 64, .k = 2048, .tokens = 64}}) {
    const auto is_large = [&](const ParityCase& shape) {
      return shape.rows >= least.rows && shape.k >= least.k && shape.tokens >= least.tokens;
    };
    kernel.multiply = [&](tb_product p) {
      if (is_large({.rows = p.row_end - p.row_begin, .k = p.k, .tokens = p.tokens.count}))
        --p.tokens.count;
      kernel.multiply_rightly(p);
    };
    EXPECT_EQ(parity_of(kernel.descriptor, 1, {.supply = only_cases(is_large)}).failure,
              Failure::kWrongExactSum)
        << least.describe();
  }
}

TEST(Parity, EachRoutineMustLeaveTheRoundingModeAsItFoundIt) {
  static std::string guilty;
  static constexpr auto kLeave = [](const char* routine) {
    if (guilty == routine) std::fesetround(FE_TOWARDZERO);
  };
  FaultyKernel kernel;
  kernel.descriptor.packed_bytes = [](int64_t rows, int64_t k) -> size_t {
    return rows * k / 32 * 34;
  };
  kernel.descriptor.pack = [](const void* plain, int64_t rows, int64_t k, void* packed) {
    std::memcpy(packed, plain, rows * k / 32 * 34);
    kLeave("pack");
  };
  kernel.descriptor.prepared_bytes = [](int64_t, int64_t) { return size_t{1}; };
  kernel.descriptor.prepare = [](tb_tokens, int64_t, int64_t, int64_t, void*) {
    kLeave("prepare");
  };
  kernel.multiply = [&](const tb_product& p) {
    kernel.multiply_rightly(p);
    kLeave("multiply");
  };
  for (const char* routine : {"pack", "prepare", "multiply"}) {
    guilty = routine;
    const Outcome parity = quick_parity(kernel);
    EXPECT_EQ(parity.failure, Failure::kFloatControl);
    EXPECT_THAT(parity.reason, AllOf(HasSubstr(guilty + " leaves"), HasSubstr("rounding mode")));
    EXPECT_EQ(std::fegetround(), FE_TONEAREST);
  }
}

TEST(Parity, ExtremeDataReachesTheLimitsOfCodesAndGroupScalesTogether) {
  const FaultyKernel kernel("q6_k", "q8_k");
  const Operands operands =
      OperandSource(kernel.descriptor, 1).make({DataKind::kExtreme, 5, kLong, 1});
  std::set<float> uniform_blocks;
  for (const Row& row : operands.weights.distinct) {
    const auto w = decoded(kernel.weights, row);
    for (int64_t b = 0; b < kLong / 256; ++b) {
      Half scale{};
      std::memcpy(&scale, &row[b * 210 + 208], sizeof scale);
      const auto block = std::span(w).subspan(256 * b, 256);
      if (std::ranges::count(block, block[0]) == 256)
        uniform_blocks.insert(block[0] / to_float(scale));
    }
  }
  EXPECT_THAT(uniform_blocks, testing::IsSupersetOf({-128.0F * -32, -128.0F * 31}));
}

TEST(Parity, AnotherFloatOrderPassesUnlessDeclaredExact) {
  FaultyKernel kernel;
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    float sum = 0;
    for (int64_t b = k / 32 - 1; b >= 0; --b) {
      sum += kernel.reference(static_cast<const q8_0::Block*>(w) + b,
                              static_cast<const q8_0::Block*>(a) + b, 32);
    }
    return sum;
  };
  const Outcome reordered = quick_parity(kernel);
  EXPECT_EQ(reordered.failure, Failure::kNone) << reordered.reason;
  EXPECT_GT(reordered.differing, 0);
  kernel.descriptor.exactness = TB_EXACT;
  EXPECT_EQ(quick_parity(kernel).failure, Failure::kOverstatedExactness);
}

TEST(Parity, CoarserActivationScalesMustBeDeclared) {
  FaultyKernel kernel("q1_0", "q8_0_g128");
  kernel.descriptor.exactness = TB_REORDERED;
  EXPECT_THAT(quick_parity(kernel).reason, HasSubstr("requantized"));
}

// Powers of two survive this, so it takes the tolerance to catch it.
TEST(Parity, ScalesMultipliedInHalfPrecisionAreCaught) {
  FaultyKernel kernel;
  kernel.dot = [](const void* weights, const void* activations, int64_t k) {
    const auto* w = static_cast<const q8_0::Block*>(weights);
    const auto* a = static_cast<const q8_0::Block*>(activations);
    float sum = 0;
    for (int64_t b = 0; b < k / 32; ++b) {
      const float scale = to_float(to_half(to_float(w[b].scale) * to_float(a[b].scale)));
      sum += scale * static_cast<float>(q8_0::integer_dot(w[b].codes, a[b]));
    }
    return sum;
  };
  EXPECT_EQ(quick_parity(kernel).failure, Failure::kWrongValue);
}

TEST(Parity, Minus128IsTriedOnlyWhereAccepted) {
  FaultyKernel kernel;
  uint32_t seen = 0;
  const auto holds_minus_128 = [](const void* row, int64_t k) {
    return std::ranges::any_of(
        std::span(static_cast<const q8_0::Block*>(row), k / 32),
        [](const q8_0::Block& block) { return std::memchr(block.codes, 0x80, 32) != nullptr; });
  };
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    if (holds_minus_128(w, k)) seen |= TB_ACCEPTS_WEIGHT_MINUS_128;
    if (holds_minus_128(a, k)) seen |= TB_ACCEPTS_ACTIVATION_MINUS_128;
    return kernel.reference(w, a, k);
  };
  for (const uint32_t flags : {0, 1, 2}) {
    kernel.descriptor.flags = flags;
    seen = 0;
    quick_parity(kernel);
    EXPECT_EQ(seen, flags);
  }
}

TEST(Parity, IgnoringTheRowRangeOrTheStrideIsAStrayWrite) {
  FaultyKernel kernel;
  kernel.multiply = [&](tb_product p) {
    p.row_begin = 0;
    kernel.multiply_rightly(p);
  };
  EXPECT_EQ(quick_parity(kernel).failure, Failure::kStrayWrite);
  kernel.multiply = [&](tb_product p) {
    p.out_stride = p.rows;
    kernel.multiply_rightly(p);
  };
  EXPECT_EQ(quick_parity(kernel).failure, Failure::kStrayWrite);
}

TEST(Parity, RelyingOnCleanScratchIsCaught) {
  FaultyKernel kernel;
  kernel.descriptor.scratch_bytes = [](int64_t, int64_t) { return sizeof(float); };
  kernel.multiply = [&](const tb_product& p) {
    kernel.multiply_rightly(p);
    p.out[p.row_begin] += *static_cast<const float*>(p.scratch);
  };
  EXPECT_THAT(quick_parity(kernel).reason, HasSubstr("nan"));
}

TEST(Parity, PrepareMustWorkInPieces) {
  FaultyKernel kernel;
  kernel.descriptor.prepared_bytes = [](int64_t tokens, int64_t) { return tokens * sizeof(void*); };
  kernel.multiply = [&](tb_product p) {
    p.tokens.quantized = static_cast<const void* const*>(p.prepared);
    kernel.multiply_rightly(p);
  };
  kernel.descriptor.prepare = [](tb_tokens tokens, int64_t, int64_t begin, int64_t end, void* out) {
    std::copy(tokens.quantized + begin, tokens.quantized + end,
              static_cast<const void**>(out) + begin);
  };
  EXPECT_EQ(quick_parity(kernel).failure, Failure::kNone);
  kernel.descriptor.prepare = [](tb_tokens tokens, int64_t, int64_t begin, int64_t end, void* out) {
    std::copy_n(tokens.quantized, end - begin, static_cast<const void**>(out) + begin);
  };
  EXPECT_THAT(quick_parity(kernel).reason, HasSubstr("in pieces"));
}

TEST(Parity, ASeedReplaysItsFailure) {
  FaultyKernel kernel;
  kernel.dot = [&](const void* w, const void* a, int64_t k) {
    return 2 * kernel.reference(w, a, k);
  };
  EXPECT_EQ(quick_parity(kernel, 7).reason, quick_parity(kernel, 7).reason);
  EXPECT_NE(quick_parity(kernel, 7).reason, quick_parity(kernel, 8).reason);
}

TEST(QuantizerParity, TheReferencesPass) {
  for (const Format& format : all_formats()) {
    if (format.scale_group == 0) continue;
    const std::string name(format.name);
    EXPECT_NO_THROW(check_quantizer({name.c_str(), format.quantize}, 1)) << name;
  }
}

TEST(QuantizerParity, RoundingTiesToEvenIsCaught) {
  const auto quantize = [](const float* values, void* row, int64_t k) {
    find_format("q8_0")->quantize(values, row, k);
    for (int64_t i = 0; i < k; ++i) {
      const float inverse = inverse_or_zero(largest_magnitude(values + i / 32 * 32, 32) / 127);
      static_cast<q8_0::Block*>(row)[i / 32].codes[i % 32] =
          static_cast<int8_t>(std::nearbyint(values[i] * inverse));
    }
  };
  const Outcome outcome =
      test::outcome_of([&](Parity&) { check_quantizer({"q8_0", quantize}, 1); });
  EXPECT_EQ(outcome.failure, Failure::kWrongQuantizer);
  EXPECT_THAT(outcome.reason, HasSubstr("exact ties"));
}

}  // namespace
}  // namespace tb
