#include <gmock/gmock.h>

#include "ggml/engine_options.h"
#include "model/quality.h"
#include "model/synthetic.h"

namespace tb {
namespace {

TEST(AddedFormats, AKnownLayoutKeepsItsNameAndItsOwnDecoder) {
  Format offered{"q5_0_by_another_name", 6, 32, 22};
  offered.dequantize = [](const void*, float*, int64_t) { ADD_FAILURE(); };
  const Format& format = add_format(offered);
  EXPECT_EQ(&format, find_format("q5_0"));
  std::array<float, 32> values{};
  format.dequantize(std::array<std::byte, 22>{}.data(), values.data(), 32);
}

TEST(AddedFormats, AForksTypeTakesOverItsNumberButNotAName) {
  const Format& format = add_format({"q4_0", 143, 256, 99});
  EXPECT_EQ(format.name, "q4_0_143");
  EXPECT_EQ(find_gguf_type(143), &format);
  EXPECT_EQ(find_format("q4_0")->gguf_type, 2);
}

TEST(AddedFormats, ARowHasTheHeaderOfTheSampleThatItsBlocksAreFrom) {
  Format format{"with_header", 900, 256, 2};
  format.row_header_bytes = 4;
  std::vector<std::byte> samples;
  for (int64_t row = 0; row < kSamples; ++row)
    samples.insert(samples.end(), format.row_bytes(kSampleLength), static_cast<std::byte>(row));
  format.samples = [&] { return std::span<const std::byte>(samples); };
  std::vector<std::byte> rows(20 * format.row_bytes(2048));
  fill_synthetic(format, 2048, 20, 1, rows.data());
  ASSERT_EQ(format.row_bytes(2048), 20);
  for (size_t i = 0; i < rows.size(); ++i) EXPECT_EQ(rows[i], rows[i / 20 * 20]);
  EXPECT_NE(rows.front(), rows.back());
}

TEST(BuildOptions, TakeEitherOfLlamaBenchsNames) {
  EXPECT_EQ(parse_engine_options({"fa=on", "-ctk=Q8_0", "type_v=q4_0", "ubatch-size=64"}),
            (BuildOptions{
                {"flash_attn", "1"}, {"type_k", "q8_0"}, {"type_v", "q4_0"}, {"n_ubatch", "64"}}));
  for (const char* bad : {"fa", "fa=2", "b=0", "ctk=q4_k", "ngl=9"})
    EXPECT_THROW(parse_engine_options({bad}), InputError) << bad;
  EXPECT_THROW(parse_engine_options({"fa=0", "flash_attn=1"}), InputError);
}

TEST(PooledQuality, WeighsChunksByTheirTokens) {
  const Quality first{
      .tokens = 300, .reference_perplexity = {1, 0}, .arms = {ArmQuality{true, {0.1, 1}, {2, 0}}}};
  Quality second{
      .tokens = 100, .reference_perplexity = {16, 0}, .arms = {ArmQuality{true, {0.5, 3}, {2, 0}}}};
  const Quality both = pooled(first, second);
  EXPECT_EQ(both.tokens, 400);
  EXPECT_DOUBLE_EQ(both.reference_perplexity.value, 2);
  EXPECT_DOUBLE_EQ(both.arms[0]->from_reference.mean_kl, 0.2);
  EXPECT_EQ(both.arms[0]->from_reference.worst_kl, 3);
  second.arms[0]->finite = false;
  EXPECT_FALSE(pooled(first, second).arms[0]->finite);
}

}  // namespace
}  // namespace tb
