// Memory that is mapped apart from the program's heap.
#pragma once

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <utility>
#include <vector>

#include "support/sizes.h"

namespace tb::plugin {

inline constexpr size_t kHugePageBytes = size_t{2} << 20;

struct Unmap {
  size_t bytes = 0;
  void operator()(std::byte* start) const { munmap(start, bytes); }
};
using Mapping = std::unique_ptr<std::byte, Unmap>;

// Room for at least `bytes`, on huge pages if it is large, before a page that faults when touched.
// Pages cost nothing until they are used.
class Pages {
 public:
  Pages() = default;
  explicit Pages(size_t bytes) {
    const size_t alignment = bytes >= kHugePageBytes / 2 ? kHugePageBytes : sizes::page_bytes();
    size_ = sizes::round_up(bytes, alignment);
    const size_t mapped = size_ + alignment;
    void* start = mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) {  // ggml's callbacks have no way to fail
      std::fprintf(stderr, "tierbench: there is no memory for %zu more bytes\n", bytes);
      _exit(1);
    }
    mapping_ = Mapping(static_cast<std::byte*>(start), {mapped});
    data_ = mapping_.get() + -reinterpret_cast<uintptr_t>(start) % alignment;
    if (alignment == kHugePageBytes) madvise(start, mapped, MADV_HUGEPAGE);
    mprotect(data_ + size_, sizes::page_bytes(), PROT_NONE);
  }

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }

  // Its last bytes, so that a kernel that overruns them crashes. Growing loses the content.
  std::byte* reserve(size_t bytes) {
    if (bytes > size_) *this = Pages(std::bit_ceil(bytes));
    return data_ + size_ - sizes::round_up(bytes, sizes::kLine);
  }

 private:
  Mapping mapping_;
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Lets small tensors share huge pages.
class Arena {
 public:
  std::byte* allocate(size_t bytes) {
    constexpr size_t kChunkBytes = size_t{256} << 20;
    if (chunks_.empty() || used_ + bytes > chunks_.back().size()) {
      chunks_.emplace_back(std::max(bytes, kChunkBytes));
      used_ = 0;
    }
    return chunks_.back().data() +
           std::exchange(used_, used_ + sizes::round_up(bytes, sizes::kLine));
  }

 private:
  std::vector<Pages> chunks_;
  size_t used_ = 0;
};

}  // namespace tb::plugin
