// What the names in an arm are looked up in.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "variants/compiler.h"

namespace tb {

struct ArmContext {
  std::filesystem::path folder;               // paths are relative to it; empty: the current one
  std::map<std::string, Compiler> compilers;  // a scenario's own
  // A scenario is written for many machines, so there a compiler that is missing or unfit makes an
  // arm `not_run`. Elsewhere it is bad input.
  bool portable = false;
  std::vector<std::filesystem::path> paths;            // all that the run's arms name, located
  std::map<std::string, std::filesystem::path> peers;  // the builds given for "ggml:{NAME}"

  // Absolute, and the same however it was typed.
  [[nodiscard]] std::filesystem::path locate(const std::string& typed) const {
    const std::filesystem::path path = std::filesystem::absolute(folder / typed);
    return std::filesystem::weakly_canonical(path.parent_path()) / path.filename();
  }

  // The same for a folder. A shell expands no tilde after "ggml:", so this does.
  [[nodiscard]] std::filesystem::path locate_folder(const std::string& typed) const {
    const char* home = std::getenv("HOME");
    const std::string path =
        typed.starts_with("~/") && home != nullptr ? home + typed.substr(1) : typed;
    const std::filesystem::path whole = std::filesystem::absolute(folder / path).lexically_normal();
    return locate(whole.has_filename() ? whole : whole.parent_path());
  }

  // The last part of a located path, with as many folders before it as tell it from the others of
  // `paths`. It is UTF-8, whatever bytes the path has.
  [[nodiscard]] std::string short_name(const std::filesystem::path& path) const;
};

}  // namespace tb
