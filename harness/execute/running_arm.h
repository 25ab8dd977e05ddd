// Which arm a worker is running, in memory that the campaign shares. However the worker ends, by a
// stack overflow or by `_exit`, the campaign knows whose turn it was.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdint>
#include <filesystem>

#include "machine/memory.h"
#include "support/descriptor.h"
#include "support/error.h"

namespace tb {

class RunningArm {
 public:
  static constexpr size_t kBytes = sizeof(int32_t);

  // The campaign and the worker each map the same file of kBytes.
  explicit RunningArm(const std::filesystem::path& path) {
    const Descriptor file(path, O_RDWR);
    void* data = mmap(nullptr, kBytes, PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
    if (data == MAP_FAILED) throw_system_error("cannot share memory with the campaign");
    data_ = Mapping(static_cast<std::byte*>(data), {kBytes});
  }

  // -1 stands for no arm. The file starts as zeros, so it holds the arm's index plus one.
  void set(int arm) { *reinterpret_cast<volatile int32_t*>(data_.get()) = arm + 1; }
  [[nodiscard]] int get() const { return *reinterpret_cast<volatile int32_t*>(data_.get()) - 1; }

 private:
  Mapping data_;
};

}  // namespace tb
