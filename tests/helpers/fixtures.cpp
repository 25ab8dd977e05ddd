#include "helpers/fixtures.h"

#include <cstdlib>
#include <string>

#include "support/files.h"

namespace tb::test {

std::filesystem::path source_dir() { return TB_SOURCE_DIR; }

std::filesystem::path shared_dir() { return source_dir().parent_path() / "shared"; }

bool in_ci() { return std::getenv("CI") != nullptr; }

std::filesystem::path TempDir::write(std::string_view name, std::string_view content) const {
  std::filesystem::path file = path() / name;
  replace_file(file, content);
  return file;
}

}  // namespace tb::test
