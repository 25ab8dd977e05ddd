// Passes a module's calls on to a .NET assembly that was compiled with Tierbench.cs.
//
// A runtime reads the JIT's settings once, so each module has a runtime of its own. It is loaded
// from a copy of CoreCLR's two libraries, and so shares no variable with any other. It starts with
// the first call, since a process that only lists the kernels may go on to fork.
#pragma once

#include <dlfcn.h>
#include <fcntl.h>
#include <tierbench/kernel.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <span>
#include <string>

#include "foreign/foreign.h"

namespace tb::dotnet {

struct Setting {
  const char* runtime;  // the folder of Microsoft.NETCore.App
  const char* assembly;
  std::span<const std::pair<const char*, const char*>> variables;
};

// The generated source defines it.
extern const Setting kSetting;

// As Tierbench.Entries fills it in.
struct Entries {
  void (*on_exception)(const char* message);
  size_t (*packed_bytes)(int kernel, int64_t rows, int64_t k);
  void (*pack)(int kernel, const void* plain, int64_t rows, int64_t k, void* packed);
  size_t (*prepared_bytes)(int kernel, int64_t tokens, int64_t k);
  void (*prepare)(int kernel, const tb_tokens* tokens, int64_t k, int64_t begin, int64_t end,
                  void* prepared);
  size_t (*scratch_bytes)(int kernel, int64_t tokens, int64_t k);
  void (*multiply)(int kernel, const tb_product* product, int64_t row_bytes);
  void (*count)(RuntimeCounts* counts);
};

// Inside a program of llama.cpp there is no harness to tell.
[[noreturn]] inline void end_with(void (*tell)(const char*), const std::string& message) {
  if (tell != nullptr) tell(message.c_str());
  std::fprintf(stderr, "tierbench: %s\n", message.c_str());
  std::abort();
}

// Starts the runtime from copies in `folder`. Null, with `problem` set, if it cannot.
inline auto* connect_in(const std::filesystem::path& folder, std::string& problem) {
  namespace fs = std::filesystem;
  void (*connect)(Entries*) = nullptr;
  const fs::path runtime = kSetting.runtime;
  std::error_code error;
  std::string assemblies = kSetting.assembly;
  for (const fs::path& file : fs::directory_iterator(runtime, error)) {
    if (file.extension() == ".dll") assemblies += ":" + file.string();
  }
  for (const char* name : {"libcoreclr.so", "libclrjit.so"}) {
    if (!error) fs::copy_file(runtime / name, folder / name, error);
  }
  constexpr const char* kCoreLibrary = "System.Private.CoreLib.dll";
  if (!error) fs::create_symlink(runtime / kCoreLibrary, folder / kCoreLibrary, error);
  void* library = error ? nullptr : dlopen((folder / "libcoreclr.so").c_str(), RTLD_NOW);
  if (library == nullptr) {
    problem = error ? error.message() : dlerror();
    return connect;
  }

  for (const auto& [name, value] : kSetting.variables) setenv(name, value, 1);
  setenv("DOTNET_PerfMapEnabled", "3", 1);
  setenv("DOTNET_PerfMapJitDumpPath", folder.c_str(), 1);
  using Initialize =
      int(const char*, const char*, int, const char**, const char**, void**, unsigned*);
  using FindMethod = int(void*, unsigned, const char*, const char*, const char*, void*);
  const char* keys[] = {"TRUSTED_PLATFORM_ASSEMBLIES", "NATIVE_DLL_SEARCH_DIRECTORIES"};
  const char* values[] = {assemblies.c_str(), kSetting.runtime};
  void* host = nullptr;
  unsigned domain = 0;
  int status = reinterpret_cast<Initialize*>(dlsym(library, "coreclr_initialize"))(
      kSetting.assembly, "tierbench", 2, keys, values, &host, &domain);
  if (status >= 0) {
    status = reinterpret_cast<FindMethod*>(dlsym(library, "coreclr_create_delegate"))(
        host, domain, "kernel", "Tierbench.Entries", "Connect", static_cast<void*>(&connect));
  }
  unsetenv("DOTNET_PerfMapEnabled");
  problem = "CoreCLR gives the error " + std::to_string(status);
  const fs::path map = folder / ("perf-" + std::to_string(getpid()) + ".map");
  tierbench_foreign.method_map = open(map.c_str(), O_RDONLY | O_CLOEXEC);
  return connect;
}

inline Entries start_runtime() {
  // Beside the assembly, since the temporary folder may not allow executable files.
  std::string folder = std::filesystem::path(kSetting.assembly).replace_filename("runtime-XXXXXX");
  std::string problem = "its cache cannot be written to";
  auto* connect = mkdtemp(folder.data()) != nullptr ? connect_in(folder, problem) : nullptr;
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  if (connect == nullptr) end_with(tierbench_foreign.on_error, "cannot start .NET: " + problem);

  Entries entries{[](const char* message) { end_with(tierbench_foreign.on_fault, message); }};
  connect(&entries);
  return entries;
}

inline const Entries& entries() {
  static const Entries started = start_runtime();
  return started;
}

inline RuntimeCounts counts() {
  RuntimeCounts so_far;
  entries().count(&so_far);
  return so_far;
}

// The routines of the assembly's kernel number kKernel.

template <int kKernel>
size_t packed_bytes(int64_t rows, int64_t k) {
  return entries().packed_bytes(kKernel, rows, k);
}

template <int kKernel>
void pack(const void* plain, int64_t rows, int64_t k, void* packed) {
  entries().pack(kKernel, plain, rows, k, packed);
}

template <int kKernel>
size_t prepared_bytes(int64_t tokens, int64_t k) {
  return entries().prepared_bytes(kKernel, tokens, k);
}

template <int kKernel>
void prepare(tb_tokens tokens, int64_t k, int64_t begin, int64_t end, void* prepared) {
  entries().prepare(kKernel, &tokens, k, begin, end, prepared);
}

template <int kKernel>
size_t scratch_bytes(int64_t tokens, int64_t k) {
  return entries().scratch_bytes(kKernel, tokens, k);
}

template <int kKernel, int kBlockElements, int kBlockBytes>
void multiply(const tb_product* product) {
  entries().multiply(kKernel, product, product->k / kBlockElements * kBlockBytes);
}

}  // namespace tb::dotnet
