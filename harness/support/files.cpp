#include "support/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>
#include <fstream>
#include <iterator>

#include "support/error.h"
#include "support/text.h"

namespace tb {

namespace fs = std::filesystem;

std::string read_file(const fs::path& path) {
  if (fs::is_directory(path)) throw InputError(path.string() + ": is a folder, not a file");
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  return {std::istreambuf_iterator<char>(stream), {}};
}

std::map<std::string, std::string> read_entries(const fs::path& path) {
  std::map<std::string, std::string> entries;
  if (!fs::exists(path)) return entries;
  for (const std::string& line : split(read_file(path), "\n")) {
    const size_t space = std::min(line.find(' '), line.size());
    entries[line.substr(0, space)] = trim(line.substr(space));
  }
  return entries;
}

void replace_file(const fs::path& path, std::string_view content) {
  const fs::path draft = fmt::format("{}.{}.tmp", path.string(), getpid());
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

std::vector<std::string> program_folders() {
  const char* folders = std::getenv("PATH");
  return split(folders != nullptr ? folders : "/usr/bin:/bin", ":");
}

fs::path find_program(const std::string& name) {
  const auto runs = [](const fs::path& path) {
    return access(path.c_str(), X_OK) == 0 && fs::is_regular_file(path);
  };
  if (name.find('/') != std::string::npos) return runs(name) ? fs::absolute(name) : fs::path();
  for (const fs::path folder : program_folders()) {
    if (runs(folder / name)) return fs::absolute(folder / name);
  }
  return {};
}

fs::path module_dir() { return program_path().parent_path().parent_path() / "lib/tierbench"; }

fs::path data_dir() { return program_path().parent_path().parent_path() / "share/tierbench"; }

}  // namespace tb
