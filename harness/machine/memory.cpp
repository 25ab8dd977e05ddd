#include "machine/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <new>
#include <numeric>

#include "machine/resource_limits.h"
#include "machine/system_files.h"
#include "support/error.h"
#include "support/random.h"
#include "support/sizes.h"

namespace tb {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;

using sizes::page_bytes;
using sizes::round_up;

size_t alignment_for(size_t bytes) {
  return bytes >= kHugePageBytes ? kHugePageBytes : page_bytes();
}

// Untouched pages cost nothing, and one roomy mapping lets cells of any shape reuse the same ones.
// They do cost address space, though, where that is limited.
Buffer roomy_mapping(size_t bytes) {
  if (address_space_left()) return Buffer(std::max(bytes, kHugePageBytes));
  const size_t half_of_memory = static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) / 2 * page_bytes();
  try {
    return Buffer(std::max(bytes, half_of_memory));
  } catch (const std::bad_alloc&) {
    return Buffer(std::max(bytes, kHugePageBytes));
  }
}

}  // namespace

void Unmap::operator()(std::byte* start) const { munmap(start, bytes); }

Buffer::Buffer(size_t bytes) : size_(bytes) {
  if (bytes == 0) return;
  if (bytes > SIZE_MAX / 2) throw std::bad_alloc();
  const size_t length = round_up(bytes, alignment_for(bytes));
  const size_t page = page_bytes();
  const size_t slack = alignment_for(bytes) - page;
  void* mapping =
      mmap(nullptr, length + 2 * page + slack, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();

  const auto first = reinterpret_cast<uintptr_t>(mapping) + page;
  const size_t head = round_up(first, alignment_for(bytes)) - first;
  data_ = static_cast<std::byte*>(mapping) + page + head;
  if (head > 0) munmap(mapping, head);
  if (head < slack) munmap(data_ + length + page, slack - head);
  mapping_ = {data_ - page, Unmap{length + 2 * page}};
  if (mprotect(data_, length, PROT_READ | PROT_WRITE) != 0) throw std::bad_alloc();
  // Only advice: a system without huge pages gives small ones.
  if (bytes >= kHugePageBytes) madvise(data_, length, MADV_HUGEPAGE);
}

Arena::Arena(size_t bytes, uint64_t seed) {
  std::vector<size_t> order(bytes / kHugePageBytes);
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  std::byte* const target = mappings_.emplace_back(roomy_mapping(bytes)).data();
  const Buffer source(order.size() * kHugePageBytes);
  const size_t step = page_bytes();
  for (size_t at = 0; at < source.size(); at += step) source.data()[at] = std::byte{1};
  for (size_t i = 0; i < order.size(); ++i) {
    if (mremap(source.data() + i * kHugePageBytes, kHugePageBytes, kHugePageBytes,
               MREMAP_MAYMOVE | MREMAP_FIXED, target + order[i] * kHugePageBytes) == MAP_FAILED) {
      throw_system_error("cannot arrange the arena's pages");
    }
  }
}

// `used_` counts through the mappings as if they lay end to end.
std::byte* Arena::allocate(size_t bytes) {
  if (bytes > SIZE_MAX / 2) throw std::bad_alloc();
  const size_t length = round_up(std::max<size_t>(bytes, 1), page_bytes());
  size_t base = 0;
  for (size_t index = 0;; ++index) {
    if (index == mappings_.size()) mappings_.push_back(roomy_mapping(length));
    const Buffer& mapping = mappings_[index];
    const size_t offset = std::max(used_, base) - base;
    if (offset + length <= mapping.size()) {
      used_ = base + offset + length;
      return mapping.data() + offset;
    }
    base += mapping.size();
  }
}

void Arena::reset() { used_ = 0; }

std::optional<double> huge_page_share(int pid, bool with_files) {
  const std::string table = read_system_file("/proc/" + std::to_string(pid) + "/smaps_rollup");
  const auto kib = [&](const char* key) {
    return static_cast<double>(table_entry(table, key).value_or(0));
  };
  if (kib("Rss") == 0) return std::nullopt;
  if (!with_files) return kib("AnonHugePages") / kib("Anonymous");
  return (kib("AnonHugePages") + kib("ShmemPmdMapped") + kib("FilePmdMapped")) / kib("Rss");
}

}  // namespace tb
