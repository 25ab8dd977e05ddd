#include "formats/catalogue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>
#include <vector>

#include "support/random.h"

namespace tb {
namespace {

constexpr int64_t kRowLength = 512;

std::vector<float> decoded(const Format& format, const std::vector<uint8_t>& row) {
  std::vector<float> values(kRowLength);
  format.dequantize(row.data(), values.data(), kRowLength);
  return values;
}

std::vector<uint8_t> encoded(const Format& format, const std::vector<float>& values) {
  std::vector<uint8_t> row(format.row_bytes(kRowLength));
  format.quantize(values.data(), row.data(), kRowLength);
  return row;
}

TEST(Catalogue, NamesAndTypesAreUnique) {
  for (const Format& format : all_formats()) {
    EXPECT_EQ(find_format(format.name), &format);
    EXPECT_EQ(find_gguf_type(format.gguf_type), format.gguf_type < 0 ? nullptr : &format);
  }
  EXPECT_EQ(find_format("q9_0"), nullptr);
  EXPECT_EQ(find_gguf_type(4), nullptr);
}

TEST(Catalogue, EveryWeightFormatHasItsUsualReference) {
  for (const Format& format : all_formats()) {
    if (!format.has_kernels()) continue;
    EXPECT_NE(find_reference_dot(format, *find_format(format.usual_activations)), nullptr)
        << format.name;
  }
  EXPECT_EQ(find_reference_dot(*find_format("q6_k"), *find_format("q8_ks")), nullptr);
}

TEST(Catalogue, OtherReferencesAreFoundByTheirOverloads) {
  for (const char* weights : {"q8_0", "q3_k", "q4_k"}) {
    EXPECT_NE(find_reference_dot(*find_format(weights), *find_format("q8_k")), nullptr) << weights;
    EXPECT_NE(find_reference_dot(*find_format(weights), *find_format("q8_ks")), nullptr) << weights;
  }
  EXPECT_EQ(find_reference_dot(*find_format("q4_0"), *find_format("q8_k")), nullptr);
  EXPECT_EQ(find_reference_dot(*find_format("q4_k"), *find_format("q8_0")), nullptr);
}

TEST(Catalogue, HalfOffsetsNameEveryScale) {
  for (const Format& format : all_formats()) {
    if (format.half_offsets.empty()) continue;
    // All ones is a NaN in any f16 field that the list misses.
    std::vector<uint8_t> row(format.row_bytes(kRowLength), 0xff);
    for (size_t block = 0; block < row.size(); block += format.block_bytes) {
      for (const int offset : format.half_offsets) row[block + offset + 1] = 0x3c;
    }
    EXPECT_TRUE(std::ranges::all_of(decoded(format, row), [](float x) { return std::isfinite(x); }))
        << format.name;
  }
}

TEST(Catalogue, ZerosStayZeros) {
  const std::vector<float> zeros(kRowLength);
  for (const Format& format : all_formats()) {
    if (format.quantize == nullptr) continue;
    EXPECT_EQ(decoded(format, encoded(format, zeros)), zeros) << format.name;
  }
}

TEST(Catalogue, EncodersGiveTheQuantizersBytes) {
  for (const char* name : {"q8_0", "q8_0_g128", "q8_k", "q8_ks"}) {
    const Format& format = *find_format(name);
    Random random(1);
    std::vector<int8_t> codes(kRowLength);
    std::vector<float> scales;
    std::vector<float> values(kRowLength);
    for (int64_t i = 0; i < kRowLength; ++i) {
      // A power of two and a leading -127 make quantizing the values exact.
      const bool leads = i % format.scale_group == 0;
      if (leads) scales.push_back(std::ldexp(1.F, -static_cast<int>(scales.size())));
      codes[i] = static_cast<int8_t>((leads ? 0 : random.below(255)) - 127);
      values[i] = static_cast<float>(codes[i]) * scales.back();
    }
    std::vector<uint8_t> row(format.row_bytes(kRowLength));
    format.encode(codes.data(), scales.data(), row.data(), kRowLength);
    EXPECT_EQ(row, encoded(format, values)) << name;
  }
}

// The checksums are of what the Python package `gguf` decodes from the same bytes, in which every
// scale is finite.
TEST(Catalogue, DecodersWithoutVectorsAgreeWithGguf) {
  const std::pair<const char*, uint32_t> checksums[] = {
      {"q4_1", 0x3a8fca8dU},  {"q5_0", 0x213720e3U},   {"q5_1", 0x97f9d455U},
      {"q2_k", 0xea69a528U},  {"iq4_nl", 0xc288f139U}, {"iq4_xs", 0xefea7e03U},
      {"nvfp4", 0x55f85d1dU},
  };
  for (const auto& [name, expected] : checksums) {
    const Format& format = *find_format(name);
    std::vector<uint8_t> row(format.row_bytes(kRowLength));
    for (size_t i = 0; i < row.size(); ++i) row[i] = (167 * i + 9) % 251;
    for (size_t i = 0; format.name == "nvfp4" && i < row.size(); ++i) {
      if (i % format.block_bytes < 4) row[i] %= 0x7f;
    }
    const std::vector<float> values = decoded(format, row);
    uint64_t sum = 0;
    for (size_t i = 0; i < values.size(); ++i)
      sum += (2 * i + 1) * std::bit_cast<uint32_t>(values[i]);
    EXPECT_EQ(sum % 4294967291U, expected) << name;
  }
}

}  // namespace
}  // namespace tb
