// Takes the place of a build's ggml_abort, which would start a debugger for a backtrace. That takes
// seconds each time, and never ends if another thread aborts too.
#pragma once

#include <ggml.h>

#include <cstdarg>
#include <cstdio>
#include <cstdlib>

// NOLINTNEXTLINE(misc-definitions-in-headers): each program of the shim is one file
extern "C" void ggml_abort(const char* file, int line, const char* fmt, ...) {
  std::va_list arguments;
  va_start(arguments, fmt);
  std::fprintf(stderr, "%s:%d: ", file, line);
  std::vfprintf(stderr, fmt, arguments);
  std::fputc('\n', stderr);
  va_end(arguments);
  std::abort();
}
