// Memory for what is timed: aligned, on huge pages where the system gives them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace tb {

struct Unmap {
  size_t bytes;
  void operator()(std::byte* start) const;
};

// Pages from mmap, which are unmapped with their owner.
using Mapping = std::unique_ptr<std::byte, Unmap>;

// An anonymous mapping, zero at first, between two pages that fault when touched. Throws
// std::bad_alloc.
class Buffer {
 public:
  Buffer() = default;
  explicit Buffer(size_t bytes);

  [[nodiscard]] std::byte* data() const { return data_; }
  [[nodiscard]] size_t size() const { return size_; }

  // Makes room for `count` values and returns them. Growing loses the content.
  template <class T>
  T* reserve(size_t count) {
    if (count * sizeof(T) > size_) *this = Buffer(count * sizeof(T));
    return reinterpret_cast<T*>(data_);
  }

 private:
  Mapping mapping_;  // with those two pages
  std::byte* data_ = nullptr;
  size_t size_ = 0;
};

// Hands out page-aligned pieces of huge-page mappings, one after another.
class Arena {
 public:
  Arena() = default;

  // Its first `bytes` are huge pages in random order. Physical memory is not all equally fast,
  // least of all under a hypervisor. Shuffled, every large piece has a similar mixture. They are
  // touched at its first use, and so lie where the thread's memory is then bound to.
  Arena(size_t bytes, uint64_t seed) : mixed_bytes_(bytes), seed_(seed) {}

  // The content is unspecified.
  std::byte* allocate(size_t bytes);

  // Takes every piece back. It keeps the pages, so the next cell does not fault them in again,
  // unless the thread's memory is now bound to other nodes.
  void reset();

 private:
  void start();

  size_t mixed_bytes_ = 0;
  uint64_t seed_ = 0;
  std::vector<int> nodes_;  // that its pages were bound to
  std::vector<Buffer> mappings_;
  size_t used_ = 0;
};

// Moves resident pages, such as those of a file that was read earlier, to the nodes that the
// thread's memory is bound to. Those that another process maps stay where they are.
void move_to_bound_nodes(std::span<const std::byte> bytes);

// The share of a process's large mappings that lies on each node, by the node's number, from its
// file "numa_maps". Libraries and the heap hold no weights, and are left out.
std::vector<double> node_shares(std::string_view numa_maps);

// Of the process's resident memory, with or without the files that it maps. Nothing if the system
// does not tell.
std::optional<double> huge_page_share(int pid, bool with_files);

}  // namespace tb
