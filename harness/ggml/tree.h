// Finds the headers and libraries of a llama.cpp, ggml or ik_llama.cpp build.
#pragma once

#include <filesystem>
#include <map>
#include <string>
#include <vector>

namespace tb {

struct GgmlTree {
  bool ik = false;  // ik_llama.cpp, whose interface differs
  std::vector<std::filesystem::path> include_folders;
  std::filesystem::path base;      // libggml-base; empty in ik_llama.cpp
  std::filesystem::path registry;  // libggml, which in ik_llama.cpp holds the CPU's code
  std::filesystem::path blas;      // libggml-blas; empty if there is none
  std::filesystem::path llama;     // empty if ggml was built alone
  // By ISA ("haswell") in a build with one for each; else the only one, under an empty name.
  std::map<std::string, std::filesystem::path> cpu_libraries;
  bool loads_backends = false;  // its engine loads a CPU library instead of linking it
  std::string build_type;       // CMake's; empty if unknown
  std::string commit;           // llama.cpp's; empty if unknown
  std::string revision;         // "build 4840, commit 8337e4cd3"; empty if unknown
};

// From a source tree with a build folder, that folder, or an install prefix. Throws InputError
// saying what is missing.
GgmlTree find_ggml_tree(const std::filesystem::path& folder);

}  // namespace tb
