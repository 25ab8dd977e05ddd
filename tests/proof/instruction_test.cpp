// The encodings are GNU as's.
#include "proof/instruction.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

namespace tb {
namespace {

Instruction aarch64(uint32_t word) {
  KnownRegisters registers{};
  return decode_aarch64({reinterpret_cast<const uint8_t*>(&word), sizeof word}, 0, registers);
}

TEST(Instruction, X86TellsWidthsAndEncodingsApart) {
  const std::vector<std::pair<std::vector<uint8_t>, std::string>> encodings = {
      {{0x48, 0x01, 0xc3}, "add 0 base"},
      {{0xf3, 0x0f, 0xbc, 0xd8}, "bsf 0 base"},  // tzcnt
      {{0x66, 0x0f, 0xf5, 0xd1}, "pmaddwd 128 sse2"},
      {{0x66, 0x0f, 0x38, 0x04, 0xd1}, "pmaddubsw 128 ssse3"},
      {{0xc4, 0xe2, 0x6d, 0x04, 0xd9}, "vpmaddubsw 256 avx2"},
      {{0xc4, 0xe2, 0x6d, 0x50, 0xd9}, "vpdpbusd 256 avx_vnni"},
      {{0x62, 0xf2, 0x6d, 0x28, 0x50, 0xd9}, "vpdpbusd 256 avx512_vnni"},
      {{0x62, 0xf2, 0x6d, 0x48, 0x50, 0xd9}, "vpdpbusd 512 avx512_vnni"},
      {{0x62, 0xf2, 0x6d, 0x48, 0x04, 0xd9}, "vpmaddubsw 512 avx512bw"},
      {{0xc4, 0xe1, 0xfb, 0x92, 0xc8}, "kmovq 0 avx512bw"},
      {{0xc4, 0x42, 0x6f, 0x50, 0x29}, "vpdpbssd 256 avx_vnni_int8"},
      {{0xc4, 0xe2, 0x6a, 0x51, 0xd9}, "vpdpbsuds 128 avx_vnni_int8"},
      {{0x62, 0xf2, 0x6d, 0x48, 0x8d, 0xd9}, "vpermb 512 avx512_vbmi"},
      {{0xc4, 0xe2, 0x63, 0xf5, 0xc8}, "pdep 0 bmi2"},
  };
  for (const auto& [bytes, expected] : encodings) {
    KnownRegisters registers{};
    const Instruction found = decode_x86(bytes, 0, registers);
    EXPECT_EQ(found.length, std::ssize(bytes)) << expected;
    EXPECT_EQ(fmt::format("{} {} {}", found.mnemonic, found.vector_bits, found.feature), expected);
  }
}

TEST(Instruction, Aarch64MasksMatchTheAssembler) {
  const std::vector<std::tuple<uint32_t, std::string, std::string>> encodings = {
      {0x4e9fa441, "smmla", "i8mm"},   {0x6e9fa441, "ummla", "i8mm"},
      {0x4e9fac41, "usmmla", "i8mm"},  {0x4e9f9c41, "usdot", "i8mm"},
      {0x4fbff841, "usdot", "i8mm"},   {0x4f3ff841, "sudot", "i8mm"},
      {0x4e9f9441, "sdot", "asimddp"}, {0x4fbfe841, "sdot", "asimddp"},
      {0x2e9f9441, "udot", "asimddp"}, {0x6fbfe041, "udot", "asimddp"},
      {0x4e3fc041, "smull", "asimd"},  {0x2e3fc041, "umull", "asimd"},
      {0x0e3f8041, "smlal", "asimd"},  {0x2e3f8041, "umlal", "asimd"},
      {0x4e606841, "sadalp", "asimd"}, {0x6e606841, "uadalp", "asimd"},
      {0x4e602841, "saddlp", "asimd"}, {0x6e602841, "uaddlp", "asimd"},
      {0x4ebfbc41, "addp", "asimd"},   {0x4ebf9c41, "mul", "asimd"},
      {0x4ebf9441, "mla", "asimd"},    {0x4e3f8c41, "cmtst", "asimd"},
      {0x6e7f1c41, "bsl", "asimd"},    {0x4e1f0041, "tbl", "asimd"},
      {0x4e3fcc41, "fmla", "asimd"},   {0x4fbf1841, "fmla", "asimd"},
      {0x6e5fec41, "bfmmla", "bf16"},  {0x6e5ffc41, "bfdot", "bf16"},
      {0x4e5f0c41, "", "asimdhp"},   // fmla
      {0x4e3fec41, "", "asimdfhm"},  // fmlal
      {0x1eff0841, "", "fphp"},      // fmul
      {0xce1f1041, "", "sha3"},      // eor3
      {0x1ee24041, "", "base"},      // fcvt from f16, which every CPU has
      {0x4e1f3841, "", "asimd"},     // zip1
      {0x44830041, "", "sve"},       // sdot
      {0x8b030041, "", "base"},      // add
  };
  for (const auto& [word, mnemonic, feature] : encodings) {
    EXPECT_EQ(aarch64(word).mnemonic, mnemonic) << std::hex << word;
    EXPECT_EQ(aarch64(word).feature, feature) << std::hex << word;
  }
}

TEST(Instruction, FeaturesAreAPartialOrder) {
  EXPECT_TRUE(implies_feature({}, "sse2"));
  EXPECT_FALSE(implies_feature({}, "sse3"));
  EXPECT_FALSE(implies_feature({"ssse3"}, "sse4_1"));
  EXPECT_TRUE(implies_feature({"avx2"}, "sse3"));
  EXPECT_FALSE(implies_feature({"avx2"}, "bmi2"));
  EXPECT_FALSE(implies_feature({"avx2", "avx512_vnni"}, "avx_vnni"));
  EXPECT_FALSE(implies_feature({"avx2", "avx_vnni"}, "avx512_vnni"));
}

}  // namespace
}  // namespace tb
