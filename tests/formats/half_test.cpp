#include "formats/half.h"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "formats/bf16.h"

namespace tb {
namespace {

constexpr int kInfinity = 0x7c00;
constexpr int kSign = 0x8000;

// From the definition. The bits of infinity give 65536, where rounding starts to overflow.
float defined_value(int bits) {
  const int exponent = bits >> 10;
  const auto fraction = static_cast<float>(bits & 1023);
  return exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
}

float widened(int bits) { return to_float({static_cast<uint16_t>(bits)}); }
int narrowed(float value) { return to_half(value).bits; }

TEST(Half, WidensEveryFiniteValueExactly) {
  for (int bits = 0; bits < kInfinity; ++bits) {
    ASSERT_EQ(widened(bits), defined_value(bits)) << bits;
    ASSERT_EQ(widened(bits | kSign), -defined_value(bits)) << bits;
  }
  EXPECT_TRUE(std::signbit(widened(kSign)));
}

TEST(Half, RoundsAtEveryBoundaryToNearestEven) {
  for (int bits = 0; bits < kInfinity; ++bits) {
    const float middle = (defined_value(bits) + defined_value(bits + 1)) / 2;
    ASSERT_EQ(narrowed(defined_value(bits)), bits);
    ASSERT_EQ(narrowed(std::nextafter(middle, 0.F)), bits);
    ASSERT_EQ(narrowed(middle), bits + bits % 2);
    ASSERT_EQ(narrowed(-middle), (bits + bits % 2) | kSign);
    ASSERT_EQ(narrowed(std::nextafter(middle, 1e9F)), bits + 1);
  }
}

TEST(Half, KeepsInfinitiesAndNans) {
  const float infinity = std::numeric_limits<float>::infinity();
  EXPECT_EQ(widened(kInfinity), infinity);
  EXPECT_EQ(narrowed(-infinity), kInfinity | kSign);
  for (int bits = kInfinity + 1; bits < kSign; ++bits) {
    ASSERT_TRUE(std::isnan(widened(bits)));
    ASSERT_TRUE(std::isnan(widened(narrowed(widened(bits)))));
  }
}

float through_bf16(float value) {
  bf16::Block block{};
  quantize(&value, block);
  dequantize(block, &value);
  return value;
}

TEST(Bf16, RoundsToNearestEvenAndKeepsNans) {
  EXPECT_EQ(through_bf16(1 + 0x1p-8F), 1);
  EXPECT_EQ(through_bf16(1 + 0x1.1p-8F), 1 + 0x1p-7F);
  EXPECT_EQ(through_bf16(-1 - 0x3p-8F), -1 - 0x1p-6F);
  EXPECT_TRUE(std::isnan(through_bf16(std::bit_cast<float>(0x7f800001U))));
}

}  // namespace
}  // namespace tb
