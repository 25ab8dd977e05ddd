// ggml builds loaded into this process, each in a namespace of its own: they share their libraries'
// names, but not their contents.
#pragma once

#include <filesystem>
#include <memory>

#include "ggml/foreign_threads.h"
#include "ggml/shim/interface.h"

namespace tb {

// The C library has 16 namespaces, and the program takes one.
inline constexpr size_t kMostGgmlCopies = 15;

// Lets programs started from now on load that many. By default there is room for about four.
void reserve_namespaces();

// A new copy, which stays loaded. Throws std::runtime_error with the loader's message.
std::unique_ptr<shim::Library> load_ggml_library(const std::filesystem::path& module);

struct GgmlRuntime {
  std::unique_ptr<shim::Library> library;
  ForeignThreads threads;  // that it has started
};

// Loaded at the first call for this module and `copy`.
GgmlRuntime& ggml_runtime(const std::filesystem::path& module, int copy);

}  // namespace tb
