// The reference code against golden vectors made by other implementations.
#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstring>
#include <fstream>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "formats/catalogue.h"
#include "helpers/fixtures.h"

namespace tb {
namespace {

using RowBytes = std::vector<uint8_t>;

nlohmann::json read_vectors(const std::string& name) {
  return nlohmann::json::parse(std::ifstream(test::shared_dir() / "vectors" / (name + ".json")));
}

const Format& format_named(std::string name) {
  for (char& c : name) c = static_cast<char>(std::tolower(c));
  const Format* format = find_format(name);
  if (format == nullptr) throw std::runtime_error("no format " + name);
  return *format;
}

RowBytes bytes_of(const std::string& hex) {
  RowBytes bytes(hex.size() / 2);
  for (size_t i = 0; i < bytes.size(); ++i) bytes[i] = std::stoi(hex.substr(2 * i, 2), nullptr, 16);
  return bytes;
}

std::vector<float> floats_of(const RowBytes& bytes) {
  std::vector<float> values(bytes.size() / sizeof(float));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

RowBytes quantized(const Format& format, const std::string& input) {
  const std::vector<float> values = floats_of(bytes_of(input));
  RowBytes row(format.row_bytes(std::ssize(values)), 0xaa);
  format.quantize(values.data(), row.data(), std::ssize(values));
  return row;
}

// As bytes, so that -0 differs from +0.
RowBytes dequantized(const Format& format, const RowBytes& row) {
  std::vector<float> values(row.size() / format.block_bytes * format.block_elements);
  format.dequantize(row.data(), values.data(), std::ssize(values));
  const auto* first = reinterpret_cast<const uint8_t*>(values.data());
  return {first, first + values.size() * sizeof(float)};
}

double squared_error(const Format& format, const RowBytes& row, const std::string& input) {
  const std::vector<float> wanted = floats_of(bytes_of(input));
  const std::vector<float> got = floats_of(dequantized(format, row));
  double sum = 0;
  for (size_t i = 0; i < got.size(); ++i) {
    const double miss = static_cast<double>(got[i]) - wanted[i];
    sum += miss * miss;
  }
  return sum;
}

// A K-quant's bytes depend on a search that the format leaves open, so only its error is fixed.
void expect_quantizes(const Format& format, const std::string& input, const RowBytes& expected) {
  const RowBytes row = quantized(format, input);
  if (format.name.ends_with("_k")) {
    EXPECT_LE(squared_error(format, row, input), 1.05 * squared_error(format, expected, input));
  } else {
    EXPECT_EQ(row, expected);
  }
}

void expect_dot_case(const Format& weights, const Format& activations, const nlohmann::json& item) {
  SCOPED_TRACE(item["name"].get<std::string>());
  const RowBytes w = bytes_of(item["w_bytes"]);
  const RowBytes a = bytes_of(item["a_bytes"]);
  EXPECT_EQ(dequantized(weights, w), bytes_of(item["w_dequant"]));
  if (item.contains("w_input")) expect_quantizes(weights, item["w_input"], w);
  if (item.contains("a_input")) {
    EXPECT_EQ(quantized(activations, item["a_input"]), a);
  }
  const float dot = find_reference_dot(weights, activations)(w.data(), a.data(), item["n"]);
  EXPECT_EQ(std::bit_cast<uint32_t>(dot),
            std::stoul(item["dot_f32"].get<std::string>(), nullptr, 16));
}

class DotVectors : public testing::TestWithParam<const char*> {};

TEST_P(DotVectors, MatchBitForBit) {
  TB_REQUIRE_SHARED();
  const nlohmann::json file = read_vectors(GetParam());
  const Format& weights = format_named(file["format"]);
  const Format& activations = format_named(file["activation_format"]);
  EXPECT_EQ(find_gguf_type(file["gguf_type"]), &weights);
  EXPECT_EQ(weights.block_elements, file["block_elems"].get<int>());
  EXPECT_EQ(weights.block_bytes, file["block_bytes"].get<int>());
  ASSERT_NE(find_reference_dot(weights, activations), nullptr);
  ASSERT_FALSE(file["cases"].empty());
  for (const nlohmann::json& item : file["cases"]) expect_dot_case(weights, activations, item);
}

INSTANTIATE_TEST_SUITE_P(Pairings, DotVectors,
                         testing::Values("q8_0", "q4_0", "q3_k", "q4_k", "q5_k", "q6_k", "q1_0",
                                         "q2_0", "pq2_0", "ptq1_0", "tq1_0", "tq2_0", "q8_0_x_q8_k",
                                         "q8_0_x_q8_ks", "q3_k_x_q8_ks", "q4_k_x_q8_ks",
                                         "q1_0_x_q8_0_g128", "mxfp4"),
                         [](const auto& test) { return test.param; });

class ActivationVectors : public testing::TestWithParam<const char*> {};

TEST_P(ActivationVectors, MatchBitForBit) {
  TB_REQUIRE_SHARED();
  const nlohmann::json file = read_vectors(GetParam());
  const Format& format = format_named(file["format"]);
  ASSERT_FALSE(file["cases"].empty());
  for (const nlohmann::json& item : file["cases"]) {
    SCOPED_TRACE(item["name"].get<std::string>());
    const RowBytes row = bytes_of(item["bytes"]);
    EXPECT_EQ(quantized(format, item["input"]), row);
    EXPECT_EQ(dequantized(format, row), bytes_of(item["dequant"]));
  }
}

INSTANTIATE_TEST_SUITE_P(Formats, ActivationVectors,
                         testing::Values("q8_0_act", "q8_k", "q8_ks", "q8_0_g128"),
                         [](const auto& test) { return test.param; });

}  // namespace
}  // namespace tb
