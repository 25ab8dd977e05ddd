#include "support/files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>
#include <cstring>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/text.h"

namespace tb {

namespace fs = std::filesystem;

namespace {

void write_file(const fs::path& path, int flags, std::string_view content,
                const std::string& what) {
  Descriptor file(path, O_WRONLY | O_CREAT | flags);
  if (!file) throw_system_error("cannot write " + what);
  write_all(file.number(), content, what);
  if (!file.close()) throw_system_error("cannot write " + what);
}

}  // namespace

std::string read_file(const fs::path& path, size_t most_bytes) {
  const auto failure = [&] {
    const char* cause = errno == EISDIR ? "is a folder, not a file" : std::strerror(errno);
    return InputError(fmt::format("{}: {}", path.string(), cause));
  };
  const Descriptor file(path, O_RDONLY);
  if (!file) throw failure();
  std::string content;
  std::string piece(size_t{1} << 16, '\0');
  while (const ssize_t got = read(file.number(), piece.data(), piece.size())) {
    if (got < 0 && errno != EINTR) throw failure();
    if (got > 0) content.append(piece, 0, got);
    refuse_larger_file(path, content.size(), most_bytes);
  }
  return content;
}

void refuse_larger_file(const fs::path& path, size_t bytes, size_t most_bytes) {
  if (bytes <= most_bytes) return;
  throw InputError(fmt::format("{}: the file is larger than the limit of {}", path.string(),
                               format_bytes(static_cast<double>(most_bytes))));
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
  try {
    write_file(draft, O_TRUNC, content, path.string());
    fs::rename(draft, path);
  } catch (const std::system_error&) {
    std::error_code ignored;
    fs::remove(draft, ignored);
    throw;
  }
}

void remove_drafts(const fs::path& path) {
  const std::string start = path.filename().string() + ".";
  std::error_code ignored;
  for (const fs::path& other : fs::directory_iterator(fs::absolute(path).parent_path(), ignored)) {
    if (other.filename().string().starts_with(start) && other.extension() == ".tmp")
      fs::remove(other, ignored);
  }
}

void append_to_file(const fs::path& path, std::string_view content) {
  write_file(path, O_APPEND, content, path.string());
}

void write_all(int descriptor, std::string_view bytes, const std::string& what) {
  while (!bytes.empty()) {
    const ssize_t written = write(descriptor, bytes.data(), bytes.size());
    if (written < 0 && errno != EINTR) throw_system_error("cannot write " + what);
    if (written > 0) bytes.remove_prefix(written);
  }
}

std::string environment(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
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
