// Where an instruction leads and what memory of its module it names, without executing it.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>

namespace tb {

struct Flow {
  int length = 0;
  bool continues = true;  // with the next instruction
  uint64_t target = 0;    // of a direct jump or call
  bool computed = false;  // it jumps to or calls an address from a register or from memory
  uint64_t data = 0;      // an address that it accesses or takes
  int data_bytes = 0;     // 0 if it only takes the address
  uint64_t base = 0;      // an address taken earlier, if `data` is reached from that
  std::string encoding;   // without what depends on where code and data lie
};

// Of the instruction at the start of `code`, which lies at `address`.
Flow x86_flow(std::span<const uint8_t> code, uint64_t address);

// AArch64 builds an address in steps: `adrp` gives its page, and a later instruction the rest.
struct KnownAddress {
  enum class Kind : uint8_t { kNone, kPage, kWhole };
  Kind kind = Kind::kNone;
  uint64_t value = 0;  // without any index that has been added
};
using KnownRegisters = std::array<KnownAddress, 32>;

// Also brings `registers` up to date.
Flow aarch64_flow(uint32_t word, uint64_t address, KnownRegisters& registers);

}  // namespace tb
