#include "proof/instruction.h"

#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>
#include <optional>

#include "support/text.h"

namespace tb {
namespace {

struct KnownFeature {
  std::string_view name;
  std::string_view implied_by;  // "base": every CPU of the architecture has it
  std::string_view zydis_sets;  // without the suffix that gives the width
};

// In ascending order. A CPU without CET executes its markers as no-ops.
constexpr auto kKnownFeatures = std::to_array<KnownFeature>({
    {"base", "base",
     "I86 I186 I286REAL I386 I486 I486REAL PENTIUMREAL PPRO CMOV FCMOV X87 LONGMODE FAT_NOP PAUSE "
     "PREFETCH_NOP SSE_PREFETCH CET"},
    {"sse2", "base", "SSE SSE2 SSEMXCSR"},
    {"sse3", "ssse3", "SSE3"},
    {"ssse3", "avx2", "SSSE3"},
    {"sse4_1", "avx2", "SSE4"},
    {"sse4_2", "avx2", "SSE42"},
    {"popcnt", "avx2", "POPCNT"},
    {"movbe", "", "MOVBE"},
    {"lzcnt", "", "LZCNT"},
    {"bmi1", "", "BMI1"},
    {"bmi2", "", "BMI2"},
    {"avx", "avx2", "AVX"},
    {"f16c", "", "F16C"},
    {"fma", "", "FMA"},
    {"avx2", "", "AVX2 AVX2GATHER"},
    {"avx_vnni", "", "AVX_VNNI"},
    {"avx_vnni_int8", "", ""},
    {"avx512f", "", "AVX512F"},
    {"avx512dq", "", "AVX512DQ"},
    {"avx512bw", "", "AVX512BW"},
    {"avx512_vnni", "", "AVX512_VNNI"},
    {"asimd", "base", ""},
    {"asimddp", "", ""},
    {"i8mm", "", ""},
});

std::string feature_of_set(std::string_view set) {
  if (set.starts_with("AVX512")) set = set.substr(0, set.rfind('_'));
  for (const KnownFeature& feature : kKnownFeatures) {
    if (std::ranges::count(split(feature.zydis_sets, " "), set) > 0) {
      return std::string(feature.name);
    }
  }
  return lower_case(set);
}

std::optional<Instruction> decode_vnni_int8(std::span<const uint8_t> code) {
  constexpr std::array kByPrefix = {"vpdpbuud", "", "vpdpbsud", "vpdpbssd"};
  if (!is_vnni_int8(code)) return std::nullopt;
  return Instruction{
      .mnemonic = std::string(kByPrefix.at(code[2] & 3)) + (code[3] == 0x51 ? "s" : ""),
      .vector_bits = (code[2] & 4) != 0 ? 256 : 128,
      .feature = "avx_vnni_int8",
      .identity = {code.begin(), code.begin() + 5}};
}

struct OpcodeMask {
  uint32_t mask;
  uint32_t value;
  const char* mnemonic;
  const char* feature = "asimd";
};

// The first that fits. Where there are two, the second multiplies by one element. A mnemonic
// stands for its upper-half form too: smull for smull2.
constexpr auto kAarch64Opcodes = std::to_array<OpcodeMask>({
    {0xffe0fc00, 0x4e80a400, "smmla", "i8mm"},
    {0xffe0fc00, 0x6e80a400, "ummla", "i8mm"},
    {0xffe0fc00, 0x4e80ac00, "usmmla", "i8mm"},
    {0xbfe0fc00, 0x0e809c00, "usdot", "i8mm"},
    {0xbfc0f400, 0x0f80f000, "usdot", "i8mm"},
    {0xbfc0f400, 0x0f00f000, "sudot", "i8mm"},
    {0xbfe0fc00, 0x0e809400, "sdot", "asimddp"},
    {0xbfc0f400, 0x0f80e000, "sdot", "asimddp"},
    {0xbfe0fc00, 0x2e809400, "udot", "asimddp"},
    {0xbfc0f400, 0x2f80e000, "udot", "asimddp"},
    {0xffe0fc00, 0x6e40ec00, "bfmmla", "bf16"},
    {0xbfe0fc00, 0x2e40fc00, "bfdot", "bf16"},
    {0xbfc0f400, 0x0f40f000, "bfdot", "bf16"},
    {0xbfe0fc00, 0x2ec0fc00, "", "bf16"},      // bfmlal
    {0xbfc0f400, 0x0fc0f000, "", "bf16"},      // bfmlal
    {0xbffffc00, 0x0ea16800, "", "bf16"},      // bfcvtn
    {0xbf60fc00, 0x0e20ec00, "", "asimdfhm"},  // fmlal, fmlsl
    {0xbf60fc00, 0x2e20cc00, "", "asimdfhm"},  // fmlal2, fmlsl2
    {0x9f60c400, 0x0e400400, "", "asimdhp"},   // arithmetic on vectors of f16
    {0x9fc03400, 0x0f001000, "", "asimdhp"},   // the same by one element
    {0xffe00c00, 0x1ee00800, "", "fphp"},      // arithmetic on one f16
    {0xffc00000, 0x1fc00000, "", "fphp"},      // fmadd
    {0xffc08000, 0xce000000, "", "sha3"},      // eor3, bcax
    {0x9e000000, 0x80000000, "", "sme"},
    {0xbf20fc00, 0x0e20c000, "smull"},
    {0xbf20fc00, 0x2e20c000, "umull"},
    {0xbf20fc00, 0x0e208000, "smlal"},
    {0xbf20fc00, 0x2e208000, "umlal"},
    {0xbf3ffc00, 0x0e206800, "sadalp"},
    {0xbf3ffc00, 0x2e206800, "uadalp"},
    {0xbf3ffc00, 0x0e202800, "saddlp"},
    {0xbf3ffc00, 0x2e202800, "uaddlp"},
    {0xbf20fc00, 0x0e20bc00, "addp"},
    {0xbf20fc00, 0x0e209c00, "mul"},
    {0xbf20fc00, 0x0e209400, "mla"},
    {0xbf20fc00, 0x0e208c00, "cmtst"},
    {0xbfe0fc00, 0x2e601c00, "bsl"},
    {0xbfe09c00, 0x0e000000, "tbl"},
    {0xbfa0fc00, 0x0e20cc00, "fmla"},
    {0xbf80f400, 0x0f801000, "fmla"},
    {0x9e000000, 0x0e000000, ""},
    {0x1e000000, 0x04000000, "", "sve"},
    {0, 0, "", "base"},
});

}  // namespace

// Three-byte VEX, map 0F38, W0, opcodes 50 and 51, and any prefix but the 66 of vpdpbusd.
bool is_vnni_int8(std::span<const uint8_t> code) {
  return code.size() >= 5 && code[0] == 0xc4 && (code[1] & 0x1f) == 2 && (code[2] & 0x80) == 0 &&
         (code[2] & 3) != 1 && (code[3] & 0xfe) == 0x50;
}

Instruction decode_x86(std::span<const uint8_t> code) {
  if (auto instruction = decode_vnni_int8(code)) return *instruction;
  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  // Compilers emit TZCNT for any CPU, because older ones execute it as BSF.
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_TZCNT, ZYAN_FALSE);
  ZydisDecodedInstruction decoded;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder, nullptr, code.data(), code.size(), &decoded))) {
    return {.feature = "unknown", .identity = "?"};
  }
  Instruction instruction{.mnemonic = ZydisMnemonicGetString(decoded.mnemonic),
                          .vector_bits = decoded.avx.vector_length,
                          .feature = feature_of_set(ZydisISASetGetString(decoded.meta.isa_set))};
  // Code that asks what the CPU has, such as libgcc's, executes it only where it exists.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_XGETBV) instruction.feature = "base";
  if (instruction.feature.starts_with("ss")) instruction.vector_bits = 128;
  // Mask and bit instructions use the VEX length field for other ends.
  if (decoded.meta.category == ZYDIS_CATEGORY_KMASK || instruction.feature.starts_with("bmi")) {
    instruction.vector_bits = 0;
  }
  if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) != 0) {
    instruction.identity = instruction.mnemonic;
  } else if (decoded.mnemonic != ZYDIS_MNEMONIC_NOP) {
    instruction.identity.assign(code.begin(), code.begin() + decoded.length);
  }
  return instruction;
}

Instruction decode_aarch64(uint32_t word) {
  constexpr uint32_t kNop = 0xd503201f;
  const OpcodeMask& opcode = *std::ranges::find_if(
      kAarch64Opcodes, [&](const OpcodeMask& entry) { return (word & entry.mask) == entry.value; });
  Instruction instruction{.mnemonic = opcode.mnemonic, .feature = opcode.feature};
  if (instruction.feature == "base") {
    // Branches, loads and additions may all hold a part of an address.
    if (word != kNop) instruction.identity = std::to_string(word >> 26 & 0x27);
  } else {
    instruction.vector_bits = (word >> 30 & 1) != 0 ? 128 : 64;
    instruction.identity = std::to_string(word);
  }
  return instruction;
}

bool implies_feature(const std::vector<std::string>& features, std::string_view feature) {
  if (feature == "base" || std::ranges::count(features, feature) > 0) return true;
  const auto* known = std::ranges::find(kKnownFeatures, feature, &KnownFeature::name);
  return known != kKnownFeatures.end() && implies_feature(features, known->implied_by);
}

}  // namespace tb
