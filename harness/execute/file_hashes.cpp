#include "execute/file_hashes.h"

#include <fmt/core.h>
#include <zlib.h>

#include <algorithm>
#include <cstring>
#include <vector>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/name_text.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

// The size and a checksum: of every byte up to 256 MiB, and of that much, evenly spread, beyond.
std::string file_hash(const fs::path& path) {
  constexpr off_t kPiece = 1 << 16;
  constexpr off_t kMostPieces = 4096;
  const Descriptor file(path, O_RDONLY);
  const off_t size = file ? lseek(file.number(), 0, SEEK_END) : -1;
  if (size < 0) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  std::vector<Bytef> piece(kPiece);
  uLong sum = 0;
  for (off_t at = 0; at < size; at += std::max(kPiece, size / kMostPieces)) {
    const ssize_t got = pread(file.number(), piece.data(), piece.size(), at);
    if (got < 0) throw_system_error("cannot read " + path.string());
    sum = crc32(sum, piece.data(), got);
  }
  return fmt::format("{}-{:08x}", size, sum);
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
