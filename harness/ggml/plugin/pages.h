// Memory that is mapped apart from the program's heap.
#pragma once

#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "machine/memory_policy.h"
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

// The NUMA nodes of the CPUs that this thread may run on.
inline std::vector<int> nodes_of_usable_cpus() {
  cpu_set_t cpus;
  std::set<int> nodes;
  const bool known = sched_getaffinity(0, sizeof cpus, &cpus) == 0;
  for (int cpu = 0; known && cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    std::error_code absent;
    for (const auto& entry : std::filesystem::directory_iterator(
             "/sys/devices/system/cpu/cpu" + std::to_string(cpu), absent)) {
      const std::string name = entry.path().filename();
      if (name.starts_with("node")) nodes.insert(std::stoi(name.substr(4)));
    }
  }
  return {nodes.begin(), nodes.end()};
}

// Lets small tensors share huge pages. Any thread may get any rows, so the pages are interleaved
// on the threads' nodes, unless the process has a memory policy of its own.
class Arena {
 public:
  std::byte* allocate(size_t bytes) {
    constexpr size_t kChunkBytes = size_t{256} << 20;
    if (chunks_.empty() || used_ + bytes > chunks_.back().size()) {
      chunks_.emplace_back(std::max(bytes, kChunkBytes));
      used_ = 0;
      static const std::vector<int> nodes = nodes_of_usable_cpus();
      if (nodes.size() > 1 && bound_nodes().empty())
        NodePolicy(nodes).apply_to(chunks_.back().data(), chunks_.back().size());
    }
    return chunks_.back().data() +
           std::exchange(used_, used_ + sizes::round_up(bytes, sizes::kLine));
  }

 private:
  std::vector<Pages> chunks_;
  size_t used_ = 0;
};

}  // namespace tb::plugin
