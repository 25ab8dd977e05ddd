#include <cstring>

#include "proof/instruction.h"

namespace tb {
namespace {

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
    {0xbfa0fc00, 0x2e20dc00, "fmul"},
    {0x9e000000, 0x0e000000, ""},
    {0x1e000000, 0x04000000, "", "sve"},
    {0, 0, "", "base"},
});

uint32_t field(uint32_t word, int low, int bits) { return word >> low & ((1U << bits) - 1); }

int64_t signed_field(uint32_t word, int low, int bits) {
  return static_cast<int32_t>(word << (32 - low - bits)) >> (32 - bits);
}

// Finds where an instruction leads and what memory it names.
class Aarch64Flow {
 public:
  Aarch64Flow(uint32_t word, uint64_t address, KnownRegisters& registers)
      : word_(word), kept_(word), registers_(registers), flow_{.address = address, .length = 4} {}

  Instruction decode() {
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
    return flow_.address + 4 * signed_field(word_, low, bits);
  }

  // Records an access at the base register plus `offset`, if that register's address is known.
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
        return {Kind::kPage, (flow_.address & ~uint64_t{4095}) + 4096 * offset};
      flow_.data = flow_.address + offset;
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
  uint32_t kept_;  // the word without the bits of addresses
  KnownRegisters& registers_;
  Instruction flow_;
};

}  // namespace

Instruction decode_aarch64(Code code, uint64_t address, KnownRegisters& registers) {
  constexpr uint32_t kNop = 0xd503201f;
  uint32_t word = 0;
  if (code.size() >= sizeof word) std::memcpy(&word, code.data(), sizeof word);
  const OpcodeMask& opcode = *std::ranges::find_if(
      kAarch64Opcodes, [&](const OpcodeMask& entry) { return (word & entry.mask) == entry.value; });
  Instruction instruction = Aarch64Flow(word, address, registers).decode();
  instruction.mnemonic = opcode.mnemonic;
  instruction.feature = opcode.feature;
  if (instruction.feature != "base") {
    instruction.vector_bits = field(word, 30, 1) != 0 ? 128 : 64;
    instruction.identity = instruction.encoding;
  } else if (word != kNop) {
    // Only the class of the opcode: branches, loads and additions may all hold part of an address.
    instruction.identity = std::to_string(word >> 26 & 0x27);
  }
  return instruction;
}

}  // namespace tb
