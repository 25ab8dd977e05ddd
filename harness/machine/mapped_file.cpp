#include "machine/mapped_file.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "support/error.h"

namespace tb {
namespace {

// Null, with errno set, if the system refuses.
Mapping map_shared(const Descriptor& file, size_t bytes, int protection) {
  void* data = file ? mmap(nullptr, bytes, protection, MAP_SHARED, file.number(), 0) : MAP_FAILED;
  return {data == MAP_FAILED ? nullptr : static_cast<std::byte*>(data), Unmap{bytes}};
}

}  // namespace

std::filesystem::path descriptor_path(int descriptor) {
  return fmt::format("/proc/{}/fd/{}", getpid(), descriptor);
}

Mapping map_file(const std::filesystem::path& path) {
  // Asking for the size first also refuses folders and pipes, which `open` would accept or wait on.
  std::error_code error;
  const size_t bytes = std::filesystem::file_size(path, error);
  if (!error) {
    if (bytes == 0) return {};
    if (Mapping mapping = map_shared({path, O_RDONLY}, bytes, PROT_READ)) return mapping;
    error = {errno, std::generic_category()};
  }
  throw InputError(fmt::format("{}: cannot read: {}", path.string(), error.message()));
}

MemoryFile::MemoryFile(size_t bytes) : file_(memfd_create("tierbench", MFD_CLOEXEC)) {
  if (!file_) throw_system_error("cannot make a file in memory");
  if (ftruncate(file_.number(), static_cast<off_t>(bytes)) == 0)
    data_ = map_shared(file_, bytes, PROT_READ | PROT_WRITE);
  if (!data_) throw std::bad_alloc();
}

}  // namespace tb
