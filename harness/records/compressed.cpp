#include "records/compressed.h"

#include <fmt/format.h>
#include <zlib.h>

#include <cstring>
#include <memory>

#include "support/descriptor.h"
#include "support/error.h"
#include "support/files.h"
#include "support/text.h"

namespace tb {
namespace {

std::string gzipped(std::string_view text) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_COMPRESSION, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL,
                   Z_DEFAULT_STRATEGY) != Z_OK) {
    throw std::bad_alloc();
  }
  std::string bytes(deflateBound(&stream, text.size()), '\0');
  stream.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(text.data()));
  stream.avail_in = text.size();
  stream.next_out = reinterpret_cast<Bytef*>(bytes.data());
  stream.avail_out = bytes.size();
  const bool whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == text.size();
  bytes.resize(stream.total_out);
  deflateEnd(&stream);
  if (!whole) throw std::length_error("the samples are too large to compress");
  return bytes;
}

}  // namespace

void for_each_line(const std::filesystem::path& path, bool whole, size_t longest_line,
                   const std::function<void(std::string_view, size_t)>& take) {
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file(gzopen(path.c_str(), "rbe"), gzclose);
  if (file == nullptr) throw InputError(fmt::format("{}: {}", path.string(), std::strerror(errno)));
  std::string piece(size_t{1} << 16, '\0');
  std::string line;
  size_t number = 1;
  for (z_off_t at = 0; gzgets(file.get(), piece.data(), static_cast<int>(piece.size())) != nullptr;
       at = gztell(file.get())) {
    line.append(piece, 0, gztell(file.get()) - at);
    if (line.size() > longest_line + 1) {
      throw InputError(fmt::format("{}:{}: the line is longer than the limit of {}", path.string(),
                                   number, format_bytes(static_cast<double>(longest_line))));
    }
    if (line.ends_with('\n')) take(std::exchange(line, {}), number++);
  }
  int error = Z_OK;
  gzerror(file.get(), &error);
  if (gzclose(file.release()) != Z_OK || error != Z_OK)
    throw InputError(path.string() + ": damaged or cut short");
  if (whole && !line.empty()) take(line, number);
}

void write_compressed(const std::filesystem::path& path, std::string_view text) {
  replace_file(path, gzipped(text));
  // EINVAL is from a file system that has nothing to flush.
  if (const Descriptor file(path, O_RDONLY); fsync(file.number()) != 0 && errno != EINVAL)
    throw_system_error("cannot write " + path.string());
}

}  // namespace tb
