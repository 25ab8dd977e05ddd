#include "support/capped_file.h"

#include <fmt/core.h>

#include <array>
#include <cstring>
#include <fstream>

#include "support/error.h"

namespace tb {

// The file may be a pipe or lie under /proc, so its size shows only in reading it.
std::string read_capped_file(const std::filesystem::path& path, size_t most_bytes,
                             std::string_view kind) {
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> chunk{};
  while (stream) {
    stream.read(chunk.data(), chunk.size());
    if (text.size() + stream.gcount() > most_bytes) {
      const bool large = most_bytes % (1 << 20) == 0;
      throw InputError(fmt::format("{}: is larger than {} may be, {} {}", path.string(), kind,
                                   most_bytes >> (large ? 20 : 10), large ? "MiB" : "KiB"));
    }
    text.append(chunk.data(), stream.gcount());
  }
  if (!stream.eof()) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  return text;
}

}  // namespace tb
