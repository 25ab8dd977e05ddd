#include "ggml/runtime.h"

#include <gnu/lib-names.h>
#include <pthread.h>

#include <cstdlib>
#include <map>
#include <mutex>
#include <stdexcept>
#include <thread>

#include "machine/affinity.h"
#include "machine/float_control.h"
#include "support/files.h"

namespace tb {
namespace {

void* open_in(Lmid_t space, const char* library) {
  void* handle = open_library(library, space);
  if (handle == nullptr) throw std::runtime_error(std::string("it does not load: ") + dlerror());
  return handle;
}

// Each copy of the C library numbers thread-specific keys from 0, yet all keep the values in one
// table. So a new copy's low numbers are used up before anything else can take them.
Lmid_t new_namespace() {
  constexpr Lmid_t kKeysEach = 32;
  void* libc = open_in(LM_ID_NEWLM, LIBC_SO);
  Lmid_t space = 0;
  dlinfo(libc, RTLD_DI_LMID, &space);
  const auto create_key =
      reinterpret_cast<decltype(&pthread_key_create)>(dlsym(libc, "pthread_key_create"));
  pthread_key_t key = 0;
  for (Lmid_t taken = 0; taken < space * kKeysEach; ++taken) create_key(&key, nullptr);
  return space;
}

}  // namespace

void reserve_namespaces() {
  setenv("KMP_DUPLICATE_LIB_OK", "TRUE", 0);  // or a second copy of LLVM's OpenMP aborts
  const std::string ours = "glibc.rtld.nns=16:glibc.rtld.optional_static_tls=16384";
  const std::string theirs = environment("GLIBC_TUNABLES");
  if (theirs.starts_with(ours)) return;
  setenv("GLIBC_TUNABLES", (theirs.empty() ? ours : ours + ":" + theirs).c_str(), 1);
}

std::unique_ptr<shim::Library> load_ggml_library(const std::filesystem::path& module) {
  // The loader takes a build's thread-local variables from this program's malloc, which uses no
  // locks until its own C library has started a thread.
  std::thread([] {}).join();
  // OpenMP counts the CPUs when it is loaded, and stops spinning if it sees only one.
  const std::vector<int> pinned = current_affinity();
  set_affinity(original_affinity());
  void* handle = open_in(new_namespace(), module.c_str());
  set_affinity(pinned);
  const auto entry = reinterpret_cast<decltype(&tierbench_ggml)>(dlsym(handle, "tierbench_ggml"));
  return std::unique_ptr<shim::Library>(entry());
}

GgmlRuntime& ggml_runtime(const std::filesystem::path& module, int copy) {
  static std::map<std::pair<std::filesystem::path, int>, GgmlRuntime> runtimes;
  static std::mutex loading;
  const std::scoped_lock lock(loading);
  GgmlRuntime& runtime = runtimes[{module, copy}];
  if (runtime.library == nullptr) runtime.library = load_ggml_library(module);
  return runtime;
}

}  // namespace tb
