// The code behind the modules that only pass calls on: see kernels/foreign/foreign.h.
#pragma once

#include <tierbench/kernel.h>

#include <cstdint>
#include <string>
#include <vector>

#include "foreign/foreign.h"

namespace tb {

// Once, for each such module that is opened.
void note_foreign_code(const tb_module& module, ForeignCode& code);

// Null if the kernel's code lies in its own module.
const ForeignCode* foreign_code_of(const tb_kernel& kernel);

struct JitMethod {
  uintptr_t address = 0;
  size_t size = 0;
  std::string name;  // "Mine::Dot"
  bool optimized = true;

  [[nodiscard]] bool holds(uintptr_t other) const { return other - address < size; }
};

// All that its JIT has compiled so far. Empty for a library.
std::vector<JitMethod> jit_methods(const ForeignCode& code);

// The same for all the runtimes of this process.
std::vector<JitMethod> all_jit_methods();

}  // namespace tb
