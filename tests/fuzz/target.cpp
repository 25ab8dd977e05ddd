#include "fuzz/target.h"

#include <fstream>

#include "helpers/fixtures.h"
#include "support/error.h"

namespace tb::fuzz {

bool accepts(const Target& target, std::string_view input) {
  try {
    target.run(input);
    return true;
  } catch (const InputError&) {
    return false;
  }
}

void require(bool holds, const char* property) {
  if (!holds) throw std::logic_error(std::string("it is not true that ") + property);
}

const std::filesystem::path& scratch_folder() {
  static const test::TempDir folder;
  return folder.path();
}

std::filesystem::path scratch_file(std::string_view name, std::string_view bytes) {
  std::filesystem::path path = scratch_folder() / name;
  // A file system may flush a file that is overwritten, but not a new one.
  std::filesystem::remove(path);
  if (!(std::ofstream(path, std::ios::binary) << bytes << std::flush)) {
    throw_system_error("cannot write " + path.string());
  }
  return path;
}

}  // namespace tb::fuzz
