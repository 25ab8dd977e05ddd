#include "helpers/fixtures.h"

#include <cstdlib>
#include <string>

#include "support/error.h"
#include "support/files.h"

namespace tb::test {

std::filesystem::path source_dir() { return TB_SOURCE_DIR; }

std::filesystem::path shared_dir() { return source_dir().parent_path() / "shared"; }

bool in_ci() { return std::getenv("CI") != nullptr; }

TempDir::TempDir() {
  std::string pattern = std::filesystem::temp_directory_path() / "tierbench-test-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) throw_system_error("cannot create " + pattern);
  path_ = pattern;
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::filesystem::path TempDir::write(std::string_view name, std::string_view content) const {
  std::filesystem::path file = path_ / name;
  replace_file(file, content);
  return file;
}

}  // namespace tb::test
