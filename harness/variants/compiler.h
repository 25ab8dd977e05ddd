// Finding compilers. library_cache.h runs them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace tb {

struct Compiler {
  std::string name;                // "clang-19" in q8_0/dot@avx2+clang-19
  std::string program;             // a C++ driver
  std::vector<std::string> flags;  // come after a recipe's, and so overrule them
};

// The one that built the modules if it is still there, else CXX, else c++. Throws InputError if
// there is none.
Compiler default_compiler();

// "default", "clang-19", "g++-12", or "clang" and "gcc" for the newest installed. A C driver's name
// stands for its C++ driver. Nothing if it is not installed.
std::optional<Compiler> find_compiler(std::string_view name);

// The names that `find_compiler` knows on this machine.
std::vector<std::string> installed_compilers();

}  // namespace tb
