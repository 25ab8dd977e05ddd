#include "execute/file_hashes.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/hash.h"
#include "support/name_text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// The size and a hash: of every byte up to 256 MiB, and of that much, evenly spread, beyond.
std::string file_hash(const fs::path& path) {
  constexpr off_t kPiece = 1 << 16;
  constexpr off_t kMostPieces = 4096;
  const Descriptor file(path, O_RDONLY);
  const off_t size = file ? lseek(file.number(), 0, SEEK_END) : -1;
  if (size < 0) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  std::string piece(kPiece, '\0');
  std::string hashes;
  for (off_t at = 0; at < size; at += std::max(kPiece, size / kMostPieces)) {
    const ssize_t got = pread(file.number(), piece.data(), piece.size(), at);
    if (got < 0) throw_system_error("cannot read " + path.string());
    hashes += hash_of(std::string_view(piece).substr(0, got));
  }
  return fmt::format("{}-{}", size, hash_of(hashes));
}

}  // namespace

std::map<std::string, std::string> hashes_in_use(const FilePaths& files) {
  std::map<std::string, std::string> hashes = {{"tierbench", file_hash("/proc/self/exe")}};
  std::error_code no_modules;
  for (const fs::path& module : fs::directory_iterator(module_dir(), no_modules)) {
    if (module.extension() == ".so")
      hashes["the module " + name_as_text(module.filename().string())] = file_hash(module);
  }
  for (const auto& [name, path] : files) {
    if (fs::is_regular_file(path)) hashes[name] = file_hash(path);
  }
  return hashes;
}

}  // namespace tb
