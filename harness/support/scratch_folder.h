// A fresh folder, removed with everything in it.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>

#include "support/error.h"

namespace tb {

class ScratchFolder {
 public:
  // Its path is `start` and six random letters.
  explicit ScratchFolder(
      const std::filesystem::path& start = std::filesystem::temp_directory_path() / "tierbench-") {
    std::string name = start.string() + "XXXXXX";
    if (mkdtemp(name.data()) == nullptr) throw_system_error("cannot create " + name);
    path_ = name;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

}  // namespace tb
