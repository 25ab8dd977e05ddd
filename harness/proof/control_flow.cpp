#include "proof/control_flow.h"

#include <Zydis/Zydis.h>

#include <algorithm>

#include "proof/instruction.h"

namespace tb {
namespace {

uint32_t field(uint32_t word, int low, int bits) { return word >> low & ((1U << bits) - 1); }

int64_t signed_field(uint32_t word, int low, int bits) {
  return static_cast<int32_t>(word << (32 - low - bits)) >> (32 - bits);
}

class Aarch64Flow {
 public:
  Aarch64Flow(uint32_t word, uint64_t address, KnownRegisters& registers)
      : word_(word), kept_(word), address_(address), registers_(registers) {}

  Flow decode() {
    if (is(0x1c000000, 0x14000000)) {
      branch();
    } else if (is(0x0a000000, 0x08000000)) {
      load_or_store();
    } else if (is(0x1c000000, 0x10000000) || is(0x0e000000, 0x0a000000)) {
      registers_.at(field(word_, 0, 5)) = integer_result();
    } else if (is(0xbfe0ec00, 0x0e002c00) || is(0x5f26fc00, 0x1e200000) ||
               is(0x5f27fc00, 0x1e260000)) {
      registers_.at(field(word_, 0, 5)) = {};  // from a vector: umov, smov, fcvt*, fmov
    }
    registers_.back() = {};  // the stack pointer, or zero
    flow_.encoding = std::to_string(kept_);
    return flow_;
  }

 private:
  using Kind = KnownAddress::Kind;

  [[nodiscard]] bool is(uint32_t mask, uint32_t value) const { return (word_ & mask) == value; }

  void drop(int low, int bits) { kept_ &= ~(((1U << bits) - 1) << low); }

  uint64_t relative(int low, int bits) {
    drop(low, bits);
    return address_ + 4 * signed_field(word_, low, bits);
  }

  // It names the base register plus the offset, if that register holds a known address.
  void name_data(int64_t offset, int bytes) {
    const auto& [kind, value] = registers_.at(field(word_, 5, 5));
    if (kind == Kind::kNone) return;
    flow_.data = value + offset;
    if (kind == Kind::kPage) {
      drop(10, 12);
      flow_.data_bytes = bytes;
    } else {
      flow_.base = value;
    }
  }

  void branch() {
    bool calls = false;
    if (is(0x7c000000, 0x14000000)) {  // b, bl
      flow_.target = relative(0, 26);
      flow_.continues = calls = field(word_, 31, 1) != 0;
    } else if (is(0xff000000, 0x54000000) || is(0x7e000000, 0x34000000)) {  // b.cond, cbz, cbnz
      flow_.target = relative(5, 19);
    } else if (is(0x7e000000, 0x36000000)) {  // tbz, tbnz
      flow_.target = relative(5, 14);
    } else if (is(0xfe000000, 0xd6000000)) {  // br, blr, ret
      flow_.computed = field(word_, 22, 2) == 0;
      flow_.continues = calls = flow_.computed && field(word_, 21, 1) != 0;
    } else if (is(0xffe00000, 0xd4200000)) {  // brk
      flow_.continues = false;
    } else if (is(0xfff00000, 0xd5300000)) {  // mrs
      registers_.at(field(word_, 0, 5)) = {};
    }
    constexpr int kCallerSaved = 19;
    if (calls) std::fill_n(registers_.begin(), kCallerSaved, KnownAddress{});
  }

  void load_or_store() {
    const bool vector = field(word_, 26, 1) != 0;
    const bool pair = is(0x3a000000, 0x28000000);
    const bool literal = is(0x3b000000, 0x18000000);
    if (literal) {
      flow_.data = relative(5, 19);
      flow_.data_bytes = 4 << (vector ? field(word_, 30, 2) : field(word_, 30, 1));
    } else if (is(0x3b000000, 0x39000000)) {  // with an unsigned offset
      const int bytes = vector && field(word_, 23, 1) != 0 ? 16 : 1 << field(word_, 30, 2);
      name_data(field(word_, 10, 12) * int64_t{bytes}, bytes);
    } else if (pair) {
      const int each = 4 << (vector ? field(word_, 30, 2) : field(word_, 31, 1));
      name_data(field(word_, 23, 2) == 1 ? 0 : signed_field(word_, 15, 7) * each, 2 * each);
    } else {
      name_data(0, 0);
    }
    const bool loads = literal || field(word_, 22, pair ? 1 : 2) != 0;
    if (loads && !vector) registers_.at(field(word_, 0, 5)) = {};
    if (loads && !vector && pair) registers_.at(field(word_, 10, 5)) = {};
  }

  KnownAddress integer_result() {
    if (is(0x1f000000, 0x10000000)) {  // adr, adrp
      const int64_t offset = 4 * signed_field(word_, 5, 19) + field(word_, 29, 2);
      drop(5, 19);
      drop(29, 2);
      if (field(word_, 31, 1) != 0)
        return {Kind::kPage, (address_ & ~uint64_t{4095}) + 4096 * offset};
      flow_.data = address_ + offset;
    } else if (is(0xffc00000, 0x91000000)) {  // add, of a constant
      name_data(field(word_, 10, 12), 0);
    } else if (is(0xff000000, 0x8b000000)) {  // add, of an index
      for (const int operand : {5, 16}) {
        const KnownAddress& known = registers_.at(field(word_, operand, 5));
        if (known.kind == Kind::kWhole) return known;
      }
    } else if (is(0xffe0ffe0, 0xaa0003e0)) {  // mov
      return registers_.at(field(word_, 16, 5));
    }
    return {flow_.data != 0 ? Kind::kWhole : Kind::kNone, flow_.data};
  }

  uint32_t word_;
  uint32_t kept_;
  uint64_t address_;
  KnownRegisters& registers_;
  Flow flow_{.length = 4};
};

}  // namespace

Flow x86_flow(std::span<const uint8_t> code, uint64_t address) {
  std::array<uint8_t, ZYDIS_MAX_INSTRUCTION_LENGTH> bytes{};
  const size_t size = std::min(code.size(), bytes.size());
  std::copy_n(code.begin(), size, bytes.begin());
  // With the prefix of vpdpbusd, which has the same operands, Zydis 4.0 can decode it.
  if (is_vnni_int8(code)) bytes[2] = (bytes[2] & ~3) | 1;

  ZydisDecoder decoder;
  ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
  ZydisDecoderContext context;
  ZydisDecodedInstruction decoded;
  if (!ZYAN_SUCCESS(
          ZydisDecoderDecodeInstruction(&decoder, &context, bytes.data(), size, &decoded)))
    return {.length = 1, .continues = false, .encoding = "?"};

  const bool jumps = decoded.mnemonic == ZYDIS_MNEMONIC_JMP;
  const bool stops = decoded.meta.category == ZYDIS_CATEGORY_RET ||
                     decoded.mnemonic == ZYDIS_MNEMONIC_UD2 ||
                     decoded.mnemonic == ZYDIS_MNEMONIC_INT3;
  Flow flow{.length = decoded.length,
            .continues = !jumps && !stops,
            .encoding = {code.begin(), code.begin() + decoded.length}};
  const uint64_t next = address + decoded.length;
  if (decoded.raw.imm[0].is_relative != 0) {
    flow.target = next + decoded.raw.imm[0].value.s;
    flow.encoding = ZydisMnemonicGetString(decoded.mnemonic);
    return flow;
  }
  flow.computed = jumps || decoded.mnemonic == ZYDIS_MNEMONIC_CALL;
  if ((decoded.attributes & ZYDIS_ATTRIB_IS_RELATIVE) == 0) return flow;

  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};
  ZydisDecoderDecodeOperands(&decoder, &context, &decoded, operands.data(), operands.size());
  for (const ZydisDecodedOperand& operand : operands) {
    if (operand.type != ZYDIS_OPERAND_TYPE_MEMORY || operand.mem.base != ZYDIS_REGISTER_RIP)
      continue;
    flow.data = next + decoded.raw.disp.value;
    flow.data_bytes = decoded.mnemonic == ZYDIS_MNEMONIC_LEA ? 0 : operand.size / 8;
    flow.encoding.erase(decoded.raw.disp.offset, 4);
  }
  return flow;
}

Flow aarch64_flow(uint32_t word, uint64_t address, KnownRegisters& registers) {
  return Aarch64Flow(word, address, registers).decode();
}

}  // namespace tb
