// What an x86-64 instruction reads and writes.
#pragma once

#include <Zydis/Zydis.h>

#include <array>
#include <vector>

#include "proof/stepping.h"

namespace tb {

// Registers are numbered as in ExecutedStep::integers, then the vector ones, the masks and the
// flags.
inline constexpr int kStackPointer = 4;
inline constexpr int kFirstVector = 16;
inline constexpr int kFirstMask = 48;
inline constexpr int kFlagsRegister = 56;
inline constexpr int kRegisterCount = 57;

inline bool is_vector_register(int number) { return number >= kFirstVector && number < kFirstMask; }

// Left as it is made, it does nothing: that is all that is known on AArch64.
struct Operation86 {
  Operation86() = default;
  explicit Operation86(uintptr_t address);

  // Of its memory operand, if `bytes` is not 0.
  [[nodiscard]] uintptr_t accessed(const ExecutedStep& step) const;

  std::vector<int> reads;  // those of an address too
  std::vector<int> writes;
  bool has_vector = false;  // among its registers
  bool loads = false;
  bool stores = false;
  int bytes = 0;

  ZydisDecodedInstruction decoded{};
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands{};

 private:
  ZydisDecodedOperandMem memory_{};
};

}  // namespace tb
