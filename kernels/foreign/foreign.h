// What a module exports beside `tierbench_module` if its kernels only pass calls on to code that
// lies elsewhere: in a library of any language, or in a JIT's memory. The harness writes such
// modules itself, so this is private to one build of tierbench.
#pragma once

#include <cstdint>

namespace tb {

struct RuntimeCounts {
  int64_t collections = 0;
  int64_t compilations = 0;
};

struct ForeignCode {
  // CPU features, between spaces, that it may use beyond its tier; "*" for any.
  const char* further_features = "";

  // Of a library: an address in its code.
  const void* library_code = nullptr;

  // Of a JIT. Like any call of a kernel, it starts the runtime.
  RuntimeCounts (*counts)() = nullptr;
  // From then on, an open file with a line "address size name" for each method, as perf reads it.
  int method_map = -1;

  // The harness sets these, and neither returns. One blames the kernel, and the other does not.
  void (*on_fault)(const char* message) = nullptr;
  void (*on_error)(const char* message) = nullptr;
};

}  // namespace tb

extern "C" __attribute__((visibility("default"))) tb::ForeignCode tierbench_foreign;
