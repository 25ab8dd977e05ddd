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
#include <string>

#include "ggml/plugin/pages.h"

namespace tb::plugin {

// The GGUF files that the program has open, as it has while it loads a model.
class ModelFiles {
 public:
  ModelFiles() {
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", unlisted)) {
      if (is_gguf(std::stoi(entry.path().filename()))) add(entry.path());
    }
  }

  // Where a file has the bytes that `tensor` is being given; null if none has.
  [[nodiscard]] std::byte* find(const ggml_tensor* tensor, const std::byte* given) const {
    const size_t bytes = ggml_nbytes(tensor);
    const size_t compared = std::min(bytes, kComparedBytes);
    for (const File& file : files_) {
      // The head of a model with tied embeddings is that table under another name.
      for (const char* name : {tensor->name, "token_embd.weight"}) {
        const auto found = file.offsets.find(name);
        if (found == file.offsets.end()) continue;
        std::byte* const own = file.mapping.get() + found->second;
        if (found->second + bytes > file.mapping.get_deleter().bytes) continue;
        const bool same =
            std::memcmp(own, given, compared) == 0 &&
            std::memcmp(own + bytes - compared, given + bytes - compared, compared) == 0;
        madvise(file.mapping.get(), file.mapping.get_deleter().bytes, MADV_DONTNEED);
        if (same) return own;
      }
    }
    return nullptr;
  }

 private:
  static constexpr size_t kComparedBytes = 4096;  // at each end

  struct File {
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
    const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return;
    const size_t bytes = lseek(descriptor, 0, SEEK_END);
    void* start = mmap(nullptr, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (start == MAP_FAILED) return;
    File file{Mapping(static_cast<std::byte*>(start), {bytes}), {}};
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
// memory would lose its content, and is left alone.
inline void release_if_mapped(const std::byte* start, size_t bytes) {
  const size_t page = sizes::page_bytes();
  const auto address = reinterpret_cast<uintptr_t>(start);
  const size_t skipped = -address % page;
  std::ifstream mappings("/proc/self/maps");
  for (std::string line; bytes >= skipped + page && std::getline(mappings, line);) {
    uintptr_t first = 0, end = 0;
    char sharing = 0;
    if (std::sscanf(line.c_str(), "%lx-%lx %*3c%c", &first, &end, &sharing) == 3 &&
        sharing == 's' && first <= address && address + bytes <= end)
      madvise(const_cast<std::byte*>(start) + skipped, (bytes - skipped) / page * page,
              MADV_DONTNEED);
  }
}

}  // namespace tb::plugin
