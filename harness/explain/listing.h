// The text, function, source line and class of executed instructions, from objdump.
#pragma once

#include <string_view>

#include "explain/executed.h"

namespace tb {

// Throws std::runtime_error if objdump is missing or fails.
void add_listing(ExecutedCode& code);

// Of an instruction in Intel's or Arm's syntax.
InstructionClass class_of(std::string_view mnemonic, std::string_view operands);

}  // namespace tb
