#include "model/mapped_file.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <unistd.h>

#include "support/descriptor.h"
#include "support/error.h"

namespace tb {

MappedFile::MappedFile(std::filesystem::path path) : path_(std::move(path)) {
  const auto refuse = [this](const std::error_code& error) {
    throw InputError(fmt::format("{}: cannot read: {}", path_.string(), error.message()));
  };
  // Asking for the size first also refuses folders and pipes, which `open` would accept or wait on.
  std::error_code error;
  size_ = std::filesystem::file_size(path_, error);
  if (error) refuse(error);
  if (size_ == 0) return;

  const Descriptor file(path_, O_RDONLY);
  if (file) data_ = mmap(nullptr, size_, PROT_READ, MAP_SHARED, file.number(), 0);
  if (!file || data_ == MAP_FAILED) refuse({errno, std::generic_category()});
}

MappedFile::~MappedFile() {
  if (data_ != nullptr) munmap(data_, size_);
}

}  // namespace tb
