// All the code of a module that can execute once a function is called, found without executing it.
//
// Direct jumps and calls are followed. A computed jump may reach any part of its function. A
// function counts as called if the code takes its address; or, once the code makes a computed jump
// or call, if data that it reads points to it, or a constructor may have stored it there.
#pragma once

#include "proof/module_file.h"

namespace tb {

struct ReachableCode {
  std::vector<Instruction> by_feature;  // one for each feature that it needs
  bool has_state = false;               // it uses a variable that all threads share
  // Equal for equal instructions and constants, wherever in whichever module they lie.
  std::string fingerprint;
};

// An entry of 0 stands for an absent function.
ReachableCode reachable_code(const ModuleFile& file, const std::vector<uint64_t>& entries);

}  // namespace tb
