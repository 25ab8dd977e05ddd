#include <Zydis/Zydis.h>

#include <map>

#include "proof/instruction.h"
#include "support/text.h"

namespace tb {
namespace {

// Most of Zydis's instruction sets are named after their feature.
std::string feature_of_set(std::string_view set) {
  // A CPU without CET executes its markers as no-ops.
  static const std::vector<std::string> kBase = split(
      "I86 I186 I286REAL I386 I486 I486REAL PENTIUMREAL PPRO CMOV FCMOV X87 LONGMODE FAT_NOP PAUSE "
      "PREFETCH_NOP SSE_PREFETCH CET",
      " ");
  static const std::map<std::string_view, std::string> kOtherNames = {{"SSE", "sse2"},
                                                                      {"SSEMXCSR", "sse2"},
                                                                      {"SSE4", "sse4_1"},
                                                                      {"SSE42", "sse4_2"},
                                                                      {"AVX2GATHER", "avx2"}};
  if (std::ranges::count(kBase, set) > 0) return "base";
  if (set.starts_with("AVX512")) set = set.substr(0, set.rfind('_'));  // drops the width
  return kOtherNames.contains(set) ? kOtherNames.at(set) : lower_case(set);
}

// Three-byte VEX, map 0F38, W0, opcodes 50 and 51, and any prefix but the 66 of vpdpbusd.
bool is_vnni_int8(Code code) {
  return code.size() >= 5 && code[0] == 0xc4 && (code[1] & 0x1f) == 2 && (code[2] & 0x80) == 0 &&
         (code[2] & 3) != 1 && (code[3] & 0xfe) == 0x50;
}

void add_flow(const ZydisDecodedInstruction& decoded, std::span<const ZydisDecodedOperand> operands,
              Instruction& instruction) {
  const uint64_t next_address = instruction.address + instruction.length;
  const bool jumps = decoded.mnemonic == ZYDIS_MNEMONIC_JMP;
  instruction.continues = !jumps && decoded.meta.category != ZYDIS_CATEGORY_RET &&
                          decoded.mnemonic != ZYDIS_MNEMONIC_UD2 &&
                          decoded.mnemonic != ZYDIS_MNEMONIC_INT3;
  if (decoded.raw.imm[0].is_relative != 0) {
    instruction.target = next_address + decoded.raw.imm[0].value.s;
    instruction.encoding = instruction.mnemonic;
    return;
  }
  instruction.computed = jumps || decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_RIP)
      continue;
    instruction.data = next_address + decoded.raw.disp.value;
    instruction.data_bytes = decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? 0 : operand.size / 8;
    instruction.encoding.erase(decoded.raw.disp.offset, 4);
  }
}

}  // namespace

void make_decodable(std::span<uint8_t> code) {
  if (is_vnni_int8(code)) code[2] = (code[2] & ~3) | 1;
}

Instruction decode_x86(Code code, uint64_t address, KnownRegisters& /*registers*/) {
  std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  const size_t size = std::min(code.size(), bytes.size());
  std::copy_n(code.begin(), size, bytes.begin());
  make_decodable(std::span(bytes).first(size));

  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  // Compilers emit TZCNT for any CPU, because older ones execute it as BSF.
  ZydisDecoderEnableMode(&decoder, ZYDIS_DECODER_MODE_TZCNT, ZYAN_FALSE);
  ZydisDecodedInstruction decoded;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeFull(&decoder, bytes.data(), size, &decoded, operands.data())))
    return {.feature = "unknown",
            .encoding = "?",
            .identity = "?",
            .address = address,
            .length = 1,
            .continues = false};

  Instruction instruction{.mnemonic = ZydisMnemonicGetString(decoded.mnemonic),
                          .vector_bits = decoded.avx.vector_length,
                          .feature = feature_of_set(ZydisISASetGetString(decoded.meta.isa_set)),
                          .encoding = {code.begin(), code.begin() + decoded.length},
                          .address = address,
                          .length = decoded.length};
  if (is_vnni_int8(code)) {
    constexpr std::array kByPrefix = {"vpdpbuud", "", "vpdpbsud", "vpdpbssd"};
    instruction.mnemonic = replaced(instruction.mnemonic, "vpdpbusd", kByPrefix.at(code[2] & 3));
    instruction.feature = "avx_vnni_int8";
  }
  // Code that asks what the CPU has, such as libgcc's, executes it only where it exists.
  if (decoded.mnemonic == ZYDIS_MNEMONIC_XGETBV) instruction.feature = "base";
  if (instruction.feature.starts_with("ss")) instruction.vector_bits = 128;
  // Mask and bit instructions use the VEX length field for other ends.
  if (decoded.meta.category == ZYDIS_CATEGORY_KMASK || instruction.feature.starts_with("bmi"))
    instruction.vector_bits = 0;
  add_flow(decoded, operands, instruction);
  if (decoded.mnemonic != ZYDIS_MNEMONIC_NOP) instruction.identity = instruction.encoding;
  return instruction;
}

}  // namespace tb
