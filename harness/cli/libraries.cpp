#include "cli/libraries.h"

#include <elf.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <optional>
#include <string>

#include "model/mapped_file.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb::cli {
namespace {

namespace fs = std::filesystem;

constexpr const char* kCxxLibrary = "libstdc++.so.6";
// Marks the second start, and carries the user's own LD_PRELOAD across it.
constexpr const char* kOwnPreload = "TIERBENCH_OWN_PRELOAD";

struct CxxRuntime {
  std::string machine;  // as the ELF header has it
  long version = 0;     // the highest N of its symbol versions GLIBCXX_3.4.N
};

std::optional<CxxRuntime> cxx_runtime_in(const fs::path& folder) {
  constexpr std::string_view kVersion = "GLIBCXX_3.4.";
  const fs::path path = folder / kCxxLibrary;
  if (access(path.c_str(), R_OK) != 0 || !fs::is_regular_file(path)) return std::nullopt;
  const MappedFile file(path);
  const std::string_view bytes = file.bytes();
  if (bytes.size() < sizeof(Elf64_Ehdr) || bytes[EI_CLASS] != ELFCLASS64) return std::nullopt;
  CxxRuntime runtime{std::string(bytes.substr(offsetof(Elf64_Ehdr, e_machine), 2))};
  for (size_t at = bytes.find(kVersion); at != std::string_view::npos;
       at = bytes.find(kVersion, at + 1)) {
    const std::string digits(bytes.substr(at + kVersion.size(), 3));
    runtime.version = std::max(runtime.version, std::strtol(digits.c_str(), nullptr, 10));
  }
  return runtime;
}

std::vector<std::string> library_folders() {
  utsname system{};
  uname(&system);
  std::vector<std::string> folders = split(environment("LD_LIBRARY_PATH"), ":");
  // LD_PRELOAD cannot name a path with a space.
  std::erase_if(folders,
                [](const std::string& path) { return path.find(' ') != std::string::npos; });
  folders.insert(folders.end(), {std::string("/usr/lib/") + system.machine + "-linux-gnu",
                                 "/usr/lib64", "/usr/lib"});
  return folders;
}

std::optional<fs::path> folder_of_newer(CxxRuntime newest) {
  std::optional<fs::path> found;
  for (const std::string& folder : library_folders()) {
    const std::optional<CxxRuntime> runtime = cxx_runtime_in(folder);
    if (runtime && runtime->machine == newest.machine && runtime->version > newest.version) {
      newest = *runtime;
      found = folder;
    }
  }
  return found;
}

// Compilers, Python and batch jobs must inherit the environment as the user had it.
void restore_preload() {
  const std::string own = environment(kOwnPreload);
  unsetenv(kOwnPreload);
  unsetenv("LD_PRELOAD");
  if (!own.empty()) setenv("LD_PRELOAD", own.c_str(), 1);
}

void restart_on(const fs::path& folder, char** argv) {
  const std::string own = environment("LD_PRELOAD");
  std::string preload = own;
  for (const char* name : {kCxxLibrary, "libgcc_s.so.1"}) {
    if (fs::exists(folder / name)) preload += " " + (folder / name).string();
  }
  setenv(kOwnPreload, own.c_str(), 1);
  setenv("LD_PRELOAD", preload.c_str(), 1);
  execv(program_path().c_str(), argv);
  throw_system_error("cannot start again on " + (folder / kCxxLibrary).string());
}

}  // namespace

void refuse_hwloc_plugins() { setenv("HWLOC_PLUGINS_PATH", "", 1); }

void use_newest_cxx_runtime(char** argv) {
  if (std::getenv(kOwnPreload) != nullptr) {
    restore_preload();
  } else if (const auto bundled = cxx_runtime_in(module_dir() / "runtime")) {
    if (const auto folder = folder_of_newer(*bundled)) restart_on(*folder, argv);
  }
}

}  // namespace tb::cli
