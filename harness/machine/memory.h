// Memory for what is timed: aligned, on huge pages where the system gives them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace tb {

// An anonymous mapping, zero at first, between two pages that fault when touched. Throws
// std::bad_alloc.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);
  ~Buffer();
  Buffer(Buffer&& other) noexcept;
  Buffer& operator=(Buffer&& other) noexcept;

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }

  // Makes room for `count` values and returns them. Growing loses the content.
  template <class T>
  T* reserve(size_t count) {
    if (count * sizeof(T) > size_) *this = Buffer(count * sizeof(T));
    return reinterpret_cast<T*>(data_);
  }

 private:
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Hands out page-aligned pieces of huge-page mappings, one after another.
class Arena {
 public:
  Arena() = default;

  // Its first `bytes` are huge pages in random order. Physical memory is not all equally fast,
  // under a hypervisor least of all, and so every large piece gets a like mixture.
  Arena(size_t bytes, uint64_t seed);

  // The content is unspecified.
  std::byte* allocate(size_t bytes);

  // Takes every piece back but keeps the pages, so the next cell does not fault them in again.
  void reset();

 private:
  std::vector<Buffer> mappings_;
  size_t used_ = 0;
};

}  // namespace tb
