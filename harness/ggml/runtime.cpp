#include "ggml/runtime.h"

#include <dlfcn.h>

#include <cstdlib>
#include <map>
#include <stdexcept>

#include "machine/affinity.h"

namespace tb {

void reserve_namespaces() {
  const std::string ours = "glibc.rtld.nns=16:glibc.rtld.optional_static_tls=16384";
  const char* theirs = std::getenv("GLIBC_TUNABLES");
  if (theirs != nullptr && std::string_view(theirs).starts_with(ours)) return;
  setenv("GLIBC_TUNABLES", (theirs != nullptr ? ours + ":" + theirs : ours).c_str(), 1);
}

std::unique_ptr<shim::Library> load_ggml_library(const std::filesystem::path& module) {
  // OpenMP counts the CPUs when it is loaded, and stops spinning if it sees only one.
  const std::vector<int> pinned = current_affinity();
  set_affinity(original_affinity());
  void* handle = dlmopen(LM_ID_NEWLM, module.c_str(), RTLD_NOW | RTLD_LOCAL);
  set_affinity(pinned);
  if (handle == nullptr) throw std::runtime_error(std::string("it does not load: ") + dlerror());
  const auto entry = reinterpret_cast<decltype(&tierbench_ggml)>(dlsym(handle, "tierbench_ggml"));
  return std::unique_ptr<shim::Library>(entry());
}

GgmlRuntime& ggml_runtime(const std::filesystem::path& module, int copy) {
  static std::map<std::pair<std::filesystem::path, int>, GgmlRuntime> runtimes;
  GgmlRuntime& runtime = runtimes[{module, copy}];
  if (runtime.library == nullptr) runtime.library = load_ggml_library(module);
  return runtime;
}

}  // namespace tb
