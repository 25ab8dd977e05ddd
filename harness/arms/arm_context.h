// What the names in an arm are looked up in.
#pragma once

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
  std::vector<std::filesystem::path> paths;  // all that the run's arms name, located

  // Absolute, and the same however it was typed.
  [[nodiscard]] std::filesystem::path locate(const std::string& typed) const {
    const std::filesystem::path path = std::filesystem::absolute(folder / typed);
    return std::filesystem::weakly_canonical(path.parent_path()) / path.filename();
  }
};

}  // namespace tb
