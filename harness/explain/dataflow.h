// Follows values through the steps of a call.
#pragma once

#include <span>

#include "explain/executed.h"
#include "explain/timings.h"

namespace tb {

// Marks each instruction's waste, and counts its loads that split cache lines or stall. The memory
// that the call read is still as it was. Steps that `code` lacks are passed over.
void mark_waste(std::span<const ExecutedStep> steps, ExecutedCode& code);

// The cycles of the whole call if only its dependencies held it up.
struct ChainCycles {
  double all = 0;
  double in_registers = 0;  // as if the way through the stack cost nothing
};

// Also sets each instruction's `chain_cycles`.
ChainCycles find_longest_chain(std::span<const ExecutedStep> steps, ExecutedCode& code,
                               InstructionTimings& timings);

}  // namespace tb
