// Compiling libraries and programs, each once.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "variants/compiler.h"

namespace tb {

// TIERBENCH_CACHE, else XDG_CACHE_HOME/tierbench, else ~/.cache/tierbench.
std::filesystem::path cache_dir();

// The same, once it exists. Throws InputError if it cannot be written to.
std::filesystem::path created_cache_dir();

struct LibraryRecipe {
  std::string name;  // begins the library's file name
  Compiler compiler;
  std::vector<std::filesystem::path> sources;  // C if it ends in ".c", else C++20
  std::vector<std::string> compile_flags;
  std::vector<std::string> link_flags;
  bool program = false;                         // an executable instead
  std::vector<std::string> first_source_flags;  // further flags for that source alone
};

// Builds the library unless the cache holds it. Its path is named after the compiler's version, the
// flags, and the content of the sources and of all they include, so it never changes once it
// exists. The compiler's complaints go to standard error, and then InputError is thrown.
std::filesystem::path build_library(const LibraryRecipe& recipe);

// One of the recipe's sources and its headers, but for the system's.
std::vector<std::string> files_read(const LibraryRecipe& recipe,
                                    const std::filesystem::path& source);

// A hash of the content of those.
std::string source_hash(const LibraryRecipe& recipe, const std::filesystem::path& source);

// The compiler's first complaint about these flags; empty if it takes them.
std::string flag_complaint(const Compiler& compiler, const std::vector<std::string>& flags);

// The compiler's errors in the first source, which may be read as C whatever its name.
std::vector<std::string> errors_of(const LibraryRecipe& recipe, bool as_c);

}  // namespace tb
