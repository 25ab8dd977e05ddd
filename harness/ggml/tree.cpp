#include "ggml/tree.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "machine/cpu.h"
#include "machine/system_files.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kCpuLibraryPrefix = "libggml-cpu-";

// By file name, from where CMake's builds, its installs and Debian's packages put them.
std::map<std::string, fs::path> libraries_in(const fs::path& root) {
  const std::string debian = "lib/" + host_cpu().architecture + "-linux-gnu";
  std::map<std::string, fs::path> libraries;
  for (const std::string& folder : std::vector<std::string>{
           "bin", "lib", "lib64", "src", "ggml/src", debian, debian + "/ggml/backends0"}) {
    for (const fs::path& file : entries_of(root / folder)) {
      const std::string name = file.filename();
      if (name.starts_with("libggml") || name.starts_with("libllama"))
        libraries.emplace(name, file);
    }
  }
  return libraries;
}

bool holds_ggml(const fs::path& root) {
  const auto libraries = libraries_in(root);
  return libraries.contains("libggml.so") || libraries.contains("libggml.a");
}

fs::path build_folder(const fs::path& folder) {
  if (holds_ggml(folder)) return folder;
  if (holds_ggml(folder / "build")) return folder / "build";
  std::vector<std::string> builds;
  for (const fs::path& entry : entries_of(folder)) {
    if (fs::exists(entry / "CMakeCache.txt") && holds_ggml(entry))
      builds.push_back(entry.filename());
  }
  std::ranges::sort(builds);
  if (builds.size() == 1) return folder / builds.front();
  if (builds.empty()) {
    throw InputError(folder.string() +
                     ": no libggml.so here or in a build folder; build it, or name that folder");
  }
  throw InputError(fmt::format("{}: holds several builds; name one of {}", folder.string(),
                               fmt::join(builds, ", ")));
}

std::string cmake_setting(const fs::path& build, const std::string& name) {
  for (const std::string& line : split(read_system_file(build / "CMakeCache.txt"), "\n")) {
    if (line.starts_with(name + ":")) return line.substr(line.find('=') + 1);
  }
  return {};
}

// As the package file of a build or an install has it.
void read_revision(const fs::path& build, GgmlTree& tree) {
  std::map<std::string, std::string> settings;
  for (const char* folder : {".", "lib/cmake/llama", "lib64/cmake/llama"}) {
    const fs::path file = build / folder / "llama-config.cmake";
    for (const std::string& line : split(read_system_file(file), "\n")) {
      const std::vector<std::string> words = split(line, "( )");
      if (words.size() == 3 && words[0] == "set") settings[words[1]] = words[2];
    }
  }
  const std::string& commit = settings["LLAMA_BUILD_COMMIT"];
  if (commit.empty() || commit == "unknown") return;
  tree.commit = commit;
  tree.revision = fmt::format("build {}, commit {}", settings["LLAMA_BUILD_NUMBER"], commit);
}

// The CMake cache of a copied tree still names the original's sources, so those are tried last.
std::vector<fs::path> find_headers(const fs::path& build) {
  const bool configured = fs::exists(build / "CMakeCache.txt");
  for (const fs::path& root : {build, configured ? build.parent_path() : build,
                               fs::path(cmake_setting(build, "CMAKE_HOME_DIRECTORY"))}) {
    if (root.empty()) continue;
    if (fs::exists(root / "ggml/include/ggml.h")) return {root / "ggml/include", root / "include"};
    if (fs::exists(root / "include/ggml.h")) return {root / "include"};
  }
  throw InputError(
      build.string() +
      ": its headers (ggml.h) are neither here nor in the source tree it was built from");
}

void find_cpu_libraries(const std::map<std::string, fs::path>& libraries, GgmlTree& tree) {
  for (const auto& [name, path] : libraries) {
    if (name.starts_with(kCpuLibraryPrefix) && name.ends_with(".so"))
      tree.cpu_libraries[path.stem().string().substr(kCpuLibraryPrefix.size())] = path;
  }
  const auto single = libraries.find("libggml-cpu.so");
  if (tree.cpu_libraries.empty() && single != libraries.end())
    tree.cpu_libraries[""] = single->second;
  tree.loads_backends = read_file(tree.registry).find("libggml-cpu.so") == std::string::npos;
}

}  // namespace

GgmlTree find_ggml_tree(const fs::path& folder) {
  if (!fs::is_directory(folder)) throw InputError(folder.string() + ": no such folder");
  const fs::path build = build_folder(fs::canonical(folder));
  std::map<std::string, fs::path> libraries = libraries_in(build);
  if (!libraries.contains("libggml.so")) {
    throw InputError(build.string() +
                     ": its libraries are static; build it with -DBUILD_SHARED_LIBS=ON");
  }
  GgmlTree tree;
  tree.include_folders = find_headers(build);
  tree.ik = read_file(tree.include_folders.front() / "ggml.h").find("ggml_moe_up_gate") !=
            std::string::npos;
  tree.registry = libraries["libggml.so"];
  tree.build_type = cmake_setting(build, "CMAKE_BUILD_TYPE");
  read_revision(build, tree);
  if (fs::exists(tree.include_folders.back() / "llama.h")) tree.llama = libraries["libllama.so"];
  if (tree.ik) {
    tree.cpu_libraries[""] = tree.registry;
    return tree;
  }
  tree.base = libraries["libggml-base.so"];
  tree.blas = libraries["libggml-blas.so"];
  find_cpu_libraries(libraries, tree);
  if (tree.base.empty() || tree.cpu_libraries.empty()) {
    throw InputError(build.string() +
                     ": it has no libggml-base.so or no libggml-cpu.so; it may be too old");
  }
  return tree;
}

}  // namespace tb
