// Parity on formats that the catalogue does not know, and whose elements are no scaled integers.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <set>

#include "formats/q8_0.h"
#include "formats/rows.h"
#include "proof/faulty_kernel.h"
#include "proof/parity_data.h"
#include "proof/parity_oracle.h"

namespace tb {
namespace {

using test::Outcome;
using testing::HasSubstr;

// Like BF16: the upper half of an f32, as both weights and activations.
struct [[gnu::packed]] ShortFloat {
  static constexpr int kElements = 1;
  uint16_t bits;

  [[nodiscard]] float value() const { return std::bit_cast<float>(uint32_t{bits} << 16); }
};

void quantize(const float* value, ShortFloat& block) {
  block.bits = (std::bit_cast<uint32_t>(*value) + 0x8000) >> 16;
}

void dequantize(const ShortFloat& block, float* value) { *value = block.value(); }

// Like MXFP4: an exponent, and 32 nibbles that index a table.
struct TableBlock {
  static constexpr int kElements = 32;
  uint8_t exponent;
  uint8_t nibbles[16];

  [[nodiscard]] int code(int i) const { return nibbles[i % 16] >> (i / 16 * 4) & 15; }
  [[nodiscard]] float scale() const { return std::ldexp(1.0F, exponent - 128); }
};

using Table = std::array<int8_t, 16>;
constexpr Table kTable = {0, 1, 2, 3, 4, 6, 8, 12, 0, -1, -2, -3, -4, -6, -8, -12};

void quantize(const float* values, TableBlock& block) {
  const float peak = largest_magnitude(values, 32);
  block = {static_cast<uint8_t>(peak > 0 ? std::ilogb(peak) + 125 : 0)};
  const float scale = block.scale();
  for (int i = 0; i < 32; ++i) {
    const float wanted = values[i] / scale;
    const auto distance = [&](float level) { return std::fabs(level - wanted); };
    block.nibbles[i % 16] |= (std::ranges::min_element(kTable, {}, distance) - kTable.begin())
                             << (i / 16 * 4);
  }
}

void dequantize(const TableBlock& block, float* values) {
  const float scale = block.scale();
  for (int i = 0; i < 32; ++i) values[i] = static_cast<float>(kTable[block.code(i)]) * scale;
}

template <class Block>
Format format_of(std::string_view name, std::string_view activations) {
  return {.name = name,
          .block_elements = Block::kElements,
          .block_bytes = sizeof(Block),
          .quantize = quantize_blocks<Block>,
          .dequantize = dequantize_blocks<Block>,
          .usual_activations = activations};
}

const Format kFloats = format_of<ShortFloat>("floats", "floats");
const Format kTableCoded = format_of<TableBlock>("table", "q8_0");

// Adds in `kLanes` sums of the type Sum, and reads only the `kept_bits` of each weight.
template <class Sum, int kLanes>
float float_dot(const void* weights, const void* activations, int64_t k,
                uint16_t kept_bits = 0xffff) {
  const auto* w = static_cast<const ShortFloat*>(weights);
  const auto* a = static_cast<const ShortFloat*>(activations);
  Sum sums[kLanes] = {};
  for (int64_t i = 0; i < k; ++i)
    sums[i % kLanes] +=
        ShortFloat{static_cast<uint16_t>(w[i].bits & kept_bits)}.value() * a[i].value();
  return static_cast<float>(std::accumulate(sums, sums + kLanes, Sum{0}));
}

// As vector kernels do, it raises the weights by `offset` to make them unsigned. The sum of a
// block saturates at `limit`.
float table_dot(const void* weights, const void* activations, int64_t k,
                const Table& table = kTable, int offset = 0, int limit = INT32_MAX) {
  const auto* w = static_cast<const TableBlock*>(weights);
  const auto* a = static_cast<const q8_0::Block*>(activations);
  float sum = 0;
  for (int64_t b = 0; b < k / 32; ++b) {
    int raised = 0;
    int codes = 0;
    for (int i = 0; i < 32; ++i) {
      raised += (table[w[b].code(i)] + offset) * a[b].codes[i];
      codes += a[b].codes[i];
    }
    sum += w[b].scale() * to_float(a[b].scale) *
           static_cast<float>(std::clamp(raised, -limit, limit) - offset * codes);
  }
  return sum;
}

KernelFormats float_formats() {
  return {kFloats, kFloats,
          [](const void* w, const void* a, int64_t k) { return float_dot<double, 1>(w, a, k); }};
}

KernelFormats table_formats() {
  return {kTableCoded, *find_format("q8_0"),
          [](const void* w, const void* a, int64_t k) { return table_dot(w, a, k); }};
}

// All kinds of data and all lengths, but not the shapes with many rows or tokens.
Outcome parity_with(const KernelFormats& formats, const test::FaultyKernel::Dot& dot) {
  test::FaultyKernel kernel;
  kernel.multiply = [&](const tb_product& p) {
    for (int64_t t = 0; t < p.tokens.count; ++t) {
      for (int64_t r = p.row_begin; r < p.row_end; ++r) {
        const char* row = static_cast<const char*>(p.weights) + r * formats.weights.row_bytes(p.k);
        p.out[t * p.out_stride + r] = dot(row, p.tokens.quantized[t], p.k);
      }
    }
  };
  const auto is_quick = [](const ParityCase& shape) { return shape.macs() <= 5 * 53248; };
  return test::parity_of(kernel.descriptor, 1,
                         {.supply = test::only_cases(is_quick), .formats = formats});
}

TEST(FloatFormat, AKernelInAnotherFloatOrderPasses) {
  const Outcome outcome =
      parity_with(float_formats(), [](auto... row) { return float_dot<float, 16>(row...); });
  EXPECT_EQ(outcome.failure, Failure::kNone) << outcome.reason;
  EXPECT_GT(outcome.results, 1000);
  EXPECT_GT(outcome.differing, 0);
}

TEST(FloatFormat, LosingTheLastBitOfTheWeightsIsCaught) {
  const auto dot = [](auto... row) { return float_dot<float, 16>(row..., 0xfffe); };
  EXPECT_EQ(parity_with(float_formats(), dot).failure, Failure::kWrongValue);
}

TEST(FloatFormat, DroppingOneRemainderAfterAVectorLoopIsCaught) {
  const Outcome outcome = parity_with(float_formats(), [](const void* w, const void* a, int64_t k) {
    return float_dot<float, 16>(w, a, k > 64 && k % 32 == 13 ? k - 1 : k);
  });
  EXPECT_EQ(outcome.failure, Failure::kWrongExactSum) << outcome.reason;
}

TEST(TableFormat, AKernelWithAnOffsetPasses) {
  const Outcome outcome =
      parity_with(table_formats(), [](auto... row) { return table_dot(row..., kTable, 12); });
  EXPECT_EQ(outcome.failure, Failure::kNone) << outcome.reason;
  EXPECT_GT(outcome.results, 1000);
}

TEST(TableFormat, AnyWrongEntryOfTheTableIsCaught) {
  for (int code = 0; code < 16; ++code) {
    Table table = kTable;
    ++table[code];
    const auto dot = [&](auto... row) { return table_dot(row..., table); };
    EXPECT_NE(parity_with(table_formats(), dot).failure, Failure::kNone) << code;
  }
}

// Only a block whose codes are all the table's largest reaches this sum.
TEST(TableFormat, SaturationJustBelowTheLargestSumIsCaught) {
  const auto dot = [](auto... row) { return table_dot(row..., kTable, 12, 31 * 24 * 127); };
  EXPECT_THAT(parity_with(table_formats(), dot).reason, HasSubstr("extreme data"));
}

class OtherFormat : public testing::TestWithParam<KernelFormats (*)()> {};

TEST_P(OtherFormat, TheSmallestProductTooManyInTheLongestRowIsCaught) {
  const KernelFormats formats = GetParam()();
  const Outcome outcome = parity_with(formats, [&](const void* w, const void* a, int64_t k) {
    return formats.reference(w, a, k) + (k == 53248 ? 0x1p-10F : 0);
  });
  EXPECT_EQ(outcome.failure, Failure::kWrongExactSum) << outcome.reason;
  EXPECT_THAT(outcome.reason, HasSubstr("K = 53248"));
}

TEST_P(OtherFormat, ExactSumsAreExactInAnyOrderAndNotTrivial) {
  const KernelFormats formats = GetParam()();
  const Operands operands = OperandSource(formats, 2).make({DataKind::kExactSums, 5, 53248, 1});
  const std::vector<Expected> expected = expected_results(formats, operands)[0];
  const std::vector<float> x = decoded(formats.activations, operands.tokens.distinct[0]);
  EXPECT_EQ(std::ranges::count(x, 0), 0);
  for (size_t r = 0; r < expected.size(); ++r) {
    const std::vector<float> w = decoded(formats.weights, operands.weights.distinct[r]);
    EXPECT_EQ(std::inner_product(w.rbegin(), w.rend(), x.rbegin(), 0.0F), expected[r].sum);
    EXPECT_GT(std::set(w.begin(), w.end()).size(), 20);
    EXPECT_LT(std::ranges::count(w, 0), std::ssize(w) / 5);
  }
}

INSTANTIATE_TEST_SUITE_P(Parity, OtherFormat, testing::Values(float_formats, table_formats));

TEST(Parity, EveryKindOfDataIsFiniteInTheCataloguesFloatFormats) {
  for (const char* name : {"f32", "f16", "bf16"}) {
    const Format& format = *find_format(name);
    OperandSource source({format, format, nullptr}, 1);
    for (const DataKind data : {DataKind::kExtreme, DataKind::kExactSums, DataKind::kRawBytes,
                                DataKind::kQuantized, DataKind::kHeavyTailed}) {
      const Operands operands = source.make({data, 1, 4096, 1});
      for (const Row& row : {operands.weights.distinct[0], operands.tokens.distinct[0]})
        EXPECT_TRUE(std::ranges::all_of(decoded(format, row), [](float v) {
          return std::isfinite(v);
        })) << name;
    }
  }
}

}  // namespace
}  // namespace tb
