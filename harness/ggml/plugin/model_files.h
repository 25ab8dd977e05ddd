// The plain rows of weights that have been packed.
//
// A few architectures also look rows up in a matrix, convert it, or multiply by a view of it, and
// programs may read weights back. None of that is announced when the model loads. So a tensor's
// `data` goes on pointing to plain rows, in a mapping of the model's file that takes no memory
// until something reads it.
#pragma once

#include <fcntl.h>
#include <ggml.h>
#include <gguf.h>
#include <sys/stat.h>

#include <array>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <map>
#include <optional>
#include <string>

#include "ggml/plugin/pages.h"

namespace tb::plugin {

struct PlaceInFile {
  int descriptor = -1;
  size_t offset = 0;
  std::byte* mapped = nullptr;
};

// The GGUF files that the program has open, as it has while it loads a model.
class ModelFiles {
 public:
  ModelFiles() {
    std::vector<std::filesystem::path> paths;
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unlisted)) {
      if (is_gguf(std::stoi(entry.path().filename()))) paths.push_back(entry.path());
    }
    // Only now, as each opens one more descriptor.
    for (const std::filesystem::path& path : paths) add(path);
  }

  // Where a file has the bytes that `tensor` is being given.
  [[nodiscard]] std::optional<PlaceInFile> find(const ggml_tensor* tensor,
                                                const std::byte* given) const {
    const size_t bytes = ggml_nbytes(tensor);
    for (const File& file : files_) {
      const auto found = file.offsets.find(tensor->name);
      if (found == file.offsets.end()) continue;
      const PlaceInFile place{fileno(file.stream.get()), found->second,
                              file.mapping.get() + found->second};
      const auto agrees_at = [&](size_t start) {
        std::array<std::byte, kComparedBytes> own{};
        const size_t count = std::min(own.size(), bytes - start);
        return std::cmp_equal(pread(place.descriptor, own.data(), count, place.offset + start),
                              count) &&
               std::memcmp(own.data(), given + start, count) == 0;
      };
      if (agrees_at(0) && agrees_at(bytes - std::min(bytes, kComparedBytes))) return place;
    }
    return {};
  }

 private:
  static constexpr size_t kComparedBytes = 4096;  // at each end

  struct File {
    std::unique_ptr<std::FILE, int (*)(std::FILE*)> stream;
    Mapping mapping;
    std::map<std::string, size_t> offsets;  // by tensor
  };

  // It uses the program's own descriptor, which may be for direct I/O. Opening and closing a file
  // would release the program's locks on it.
  static bool is_gguf(int descriptor) {
    alignas(4096) std::array<char, 4096> start{};
    struct stat status{};
    return fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode) &&
           pread(descriptor, start.data(), start.size(), 0) >= 4 &&
           std::memcmp(start.data(), GGUF_MAGIC, 4) == 0;
  }

  void add(const std::filesystem::path& path) {
    File file{{std::fopen(path.c_str(), "rbe"), std::fclose}, {}, {}};
    if (file.stream == nullptr) return;
    const int descriptor = fileno(file.stream.get());
    const size_t bytes = lseek(descriptor, 0, SEEK_END);
    void* start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    if (start == MAP_FAILED) return;
    file.mapping = Mapping(static_cast<std::byte*>(start), {bytes});
    gguf_context* header = gguf_init_from_file(path.c_str(), {.no_alloc = true, .ctx = nullptr});
    if (header == nullptr) return;
    for (int64_t i = 0; i < gguf_get_n_tensors(header); ++i) {
      file.offsets[gguf_get_tensor_name(header, i)] =
          gguf_get_data_offset(header) + gguf_get_tensor_offset(header, i);
    }
    gguf_free(header);
    files_.push_back(std::move(file));
  }

  std::vector<File> files_;
};

// Gives back the pages of a shared mapping, which the system reads again if they are needed. Other
// memory would lose its content, and is left alone. Returns whether it is such a mapping.
inline bool release_if_mapped(const std::byte* start, size_t bytes) {
  const size_t page = sizes::page_bytes();
  const auto address = reinterpret_cast<uintptr_t>(start);
  const size_t skipped = std::min(-address % page, bytes);
  std::ifstream mappings("/proc/self/maps");
  uintptr_t first = 0, end = 0;
  char dash = 0;
  for (std::string rest;
       std::getline(mappings >> std::hex >> first >> dash >> end >> std::ws, rest);) {
    if (address < first || address + bytes > end || rest.at(3) != 's') continue;  // as in "r--s"
    madvise(const_cast<std::byte*>(start) + skipped, (bytes - skipped) / page * page,
            MADV_DONTNEED);
    return true;
  }
  return false;
}

}  // namespace tb::plugin
