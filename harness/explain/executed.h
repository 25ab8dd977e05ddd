// The instructions that a call executes, and what is found out about each.
#pragma once

#include <map>
#include <string>

#include "explain/operation.h"
#include "support/enum_names.h"

namespace tb {

// An instruction has one class. Arithmetic with an operand in memory is no `load`.
enum class InstructionClass : uint8_t {
  kMultiply,
  kShuffle,
  kConvert,
  kVector,
  kLoad,
  kStore,
  kScalar
};
constexpr auto enum_names(InstructionClass /*unused*/) {
  return names("multiply", "shuffle", "convert", "other_vector", "load", "store", "scalar");
}

// Work that a kernel can usually avoid.
enum class Waste : uint8_t { kNone, kSpill, kReload, kHorizontalSum, kScalarHalf };
constexpr auto enum_names(Waste /*unused*/) {
  return names("", "spill", "reload", "horizontal sum", "scalar F16");
}

struct Executed {
  // From the disassembly.
  uint64_t address_in_file = 0;
  std::string text;
  std::string mnemonic;
  std::string function;
  std::string source;
  InstructionClass kind = InstructionClass::kScalar;

  Operation86 operation;
  int64_t count = 0;
  int64_t samples = 0;
  int64_t split_loads = 0;
  int64_t stalled_loads = 0;  // of bytes just stored, which no single store can forward
  Waste waste = Waste::kNone;
  double chain_cycles = 0;  // that it adds to the longest chain of dependencies
};

// By address in this process.
using ExecutedCode = std::map<uintptr_t, Executed>;

}  // namespace tb
