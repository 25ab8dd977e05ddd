// A file that lives in memory, and so is gone with this process whatever ends it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <span>

#include "support/descriptor.h"

namespace tb {

// The name under which a child process can open one of our descriptors.
std::filesystem::path descriptor_path(int descriptor);

class MemoryFile {
 public:
  // Zero at first. Pages take memory only once they are touched.
  explicit MemoryFile(size_t bytes);
  ~MemoryFile();
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;

  [[nodiscard]] std::span<std::byte> bytes() const { return bytes_; }
  [[nodiscard]] std::filesystem::path path() const { return descriptor_path(descriptor_.number()); }

 private:
  Descriptor descriptor_;
  std::span<std::byte> bytes_;
};

}  // namespace tb
