#include "machine/memory_file.h"

#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include <new>

#include "support/error.h"

namespace tb {

std::filesystem::path descriptor_path(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

MemoryFile::MemoryFile(size_t bytes) : descriptor_(memfd_create("tierbench", MFD_CLOEXEC)) {
  if (!descriptor_) throw_system_error("cannot make a file in memory");
  void* data =
      ftruncate(descriptor_.number(), static_cast<off_t>(bytes)) == 0
          ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_.number(), 0)
          : MAP_FAILED;
  if (data == MAP_FAILED) throw std::bad_alloc();
  bytes_ = {static_cast<std::byte*>(data), bytes};
}

MemoryFile::~MemoryFile() { munmap(bytes_.data(), bytes_.size()); }

}  // namespace tb
