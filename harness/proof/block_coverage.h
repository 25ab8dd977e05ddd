// Which instructions of loaded libraries a call executes, on any threads and at nearly full speed.
//
// Every instruction is overwritten with a breakpoint. The first visit to one notes it and restores
// the rest of its basic block. Only for a child process: it takes over SIGTRAP, and the code stays
// changed. A fork inherits it.
#pragma once

#include "proof/code_index.h"

namespace tb {

// `address` is any in the code of the loaded library that `index` describes. The index must last.
// Throws std::system_error if the system lets no code be changed.
void cover_library(const CodeIndex& index, const void* address);

// Adds what has executed since the last call, and sets those breakpoints again.
void take_coverage(FunctionHashes& executed);

}  // namespace tb
