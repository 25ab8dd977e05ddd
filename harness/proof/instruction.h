// Decodes machine code as far as the proof needs it. Both decoders work on any host.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "records/features.h"

namespace tb {

using Code = std::span<const uint8_t>;

struct Instruction {
  std::string mnemonic;  // on AArch64, empty for all but those that kernels may declare
  int vector_bits = 0;
  std::string feature;   // what the CPU needs, as in /proc/cpuinfo; "base" for nothing
  std::string encoding;  // without what depends on where code and data lie
  std::string identity;  // the same for a trace, which knows no registers; empty for padding

  // Where it lies, where it leads, and what memory of its module it names.
  uint64_t address = 0;
  int length = 0;
  bool continues = true;  // with the next instruction
  uint64_t target = 0;    // of a direct jump or call
  bool computed = false;  // it jumps to or calls an address from a register or from memory
  uint64_t data = 0;      // an address that it accesses or takes
  int data_bytes = 0;     // 0 if it only takes the address
  uint64_t base = 0;      // an address taken earlier, if `data` is reached from that
};

// AArch64 builds an address in steps: `adrp` gives its page, and a later instruction the rest.
struct KnownAddress {
  enum class Kind : uint8_t { kNone, kPage, kWhole };
  Kind kind = Kind::kNone;
  uint64_t value = 0;  // without any index that has been added
};
using KnownRegisters = std::array<KnownAddress, 32>;

// The instruction at the start of `code`, which lies at `address`. Brings `registers` up to date.
Instruction decode_x86(Code code, uint64_t address, KnownRegisters& registers);
Instruction decode_aarch64(Code code, uint64_t address, KnownRegisters& registers);

// Zydis 4.0 predates AVX-VNNI-INT8. This turns one of those into vpdpbusd, which has its operands.
void make_decodable(std::span<uint8_t> code);

using Decoder = decltype(&decode_x86);

}  // namespace tb
