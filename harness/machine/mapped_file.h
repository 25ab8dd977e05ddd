// Files that are mapped into memory.
#pragma once

#include <filesystem>
#include <span>
#include <string_view>

#include "machine/memory.h"
#include "support/descriptor.h"

namespace tb {

// The name under which a child process can open one of our descriptors.
std::filesystem::path descriptor_path(int descriptor);

// Read-only. Throws InputError, naming the file, if it cannot be mapped.
Mapping map_file(const std::filesystem::path& path);

inline std::string_view mapped_text(const Mapping& file) {
  return {reinterpret_cast<const char*>(file.get()), file.get_deleter().bytes};
}

// A file that lives in memory, and so is gone with this process whatever ends it.
class MemoryFile {
 public:
  // Zero at first. Pages take memory only once they are touched.
  explicit MemoryFile(size_t bytes);

  [[nodiscard]] std::span<std::byte> bytes() const {
    return {data_.get(), data_.get_deleter().bytes};
  }
  [[nodiscard]] std::filesystem::path path() const { return descriptor_path(file_.number()); }

 private:
  Descriptor file_;
  Mapping data_;
};

}  // namespace tb
