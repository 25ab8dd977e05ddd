#include "support/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <iterator>

#include "support/error.h"

namespace tb {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  if (fs::is_directory(path)) throw InputError(path.string() + ": is a folder, not a file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  return {std::istreambuf_iterator<char>(stream), {}};
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path draft = path.string() + ".tmp";
  std::ofstream stream(draft, std::ios::binary);
  stream << content;
  stream.close();
  if (!stream) {
    const int cause = errno;
    std::error_code ignored;
    fs::remove(draft, ignored);
    errno = cause;
    throw_system_error("cannot write " + path.string());
  }
  fs::rename(draft, path);
}

void write_all(int descriptor, std::string_view bytes, const std::string& what) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_system_error("cannot write " + what);
    if (written > 0) bytes.remove_prefix(written);
  }
}

fs::path program_path() { return fs::read_symlink("/proc/self/exe"); }

fs::path module_dir() { return program_path().parent_path().parent_path() / "lib/tierbench"; }

fs::path data_dir() { return program_path().parent_path().parent_path() / "share/tierbench"; }

}  // namespace tb
