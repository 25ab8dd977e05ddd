// Which arm a worker is running, in memory that the campaign shares. However the worker ends, by a
// stack overflow or by `_exit`, the campaign knows whose turn it was.
#pragma once

#include <fcntl.h>
#include <sys/mman.h>

#include <cstdint>
#include <filesystem>

#include "machine/mapped_file.h"
#include "support/error.h"

namespace tb {

// The memory starts as zeros, so it holds the arm's index plus one.
class RunningArm {
 public:
  [[nodiscard]] std::filesystem::path path() const { return file_.path(); }

  // Once the worker has ended. -1 if no arm was running.
  [[nodiscard]] int last() const {
    return *reinterpret_cast<const int32_t*>(file_.bytes().data()) - 1;
  }

  // The worker's side.
  class Writer {
   public:
    explicit Writer(const std::filesystem::path& path) {
      const Descriptor file(path, O_RDWR);
      void* word =
          mmap(nullptr, sizeof(int32_t), PROT_READ | PROT_WRITE, MAP_SHARED, file.number(), 0);
      if (word == MAP_FAILED) throw_system_error("cannot share memory with the campaign");
      word_ = static_cast<int32_t*>(word);
    }

    void set(int arm) { *word_ = arm + 1; }
    [[nodiscard]] int get() const { return *word_ - 1; }

   private:
    volatile int32_t* word_;
  };

 private:
  MemoryFile file_{sizeof(int32_t)};
};

}  // namespace tb
