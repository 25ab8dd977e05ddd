#include "machine/memory.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <map>
#include <new>
#include <numeric>

#include "machine/memory_policy.h"
#include "machine/resource_limits.h"
#include "machine/system_files.h"
#include "support/error.h"
#include "support/random.h"
#include "support/sizes.h"
#include "support/text.h"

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

void Arena::start() {
  nodes_ = bound_nodes();
  std::vector<size_t> order(mixed_bytes_ / kHugePageBytes);
  if (order.empty()) return;
  std::iota(order.begin(), order.end(), 0);
  Random(seed_).shuffle(order);
  std::byte* const target = mappings_.emplace_back(roomy_mapping(mixed_bytes_)).data();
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
  if (mappings_.empty()) start();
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

void Arena::reset() {
  used_ = 0;
  if (bound_nodes() != nodes_) mappings_.clear();
}

void move_to_bound_nodes(std::span<const std::byte> bytes) {
  const std::vector<int> nodes = bound_nodes();
  if (nodes.empty()) return;
  const size_t page = page_bytes();
  const auto start = reinterpret_cast<uintptr_t>(bytes.data());
  std::vector<uintptr_t> pages;
  std::vector<int> targets;
  for (uintptr_t at = start / page * page; at < start + bytes.size(); at += page) {
    pages.push_back(at);
    targets.push_back(nodes[at / kHugePageBytes % nodes.size()]);
  }
  std::vector<int> statuses(pages.size());
  // What fails to move shows in `node_shares`.
  syscall(SYS_move_pages, 0, pages.size(), pages.data(), targets.data(), statuses.data(),
          MPOL_MF_MOVE);
}

std::vector<double> node_shares(std::string_view numa_maps) {
  std::vector<double> shares;
  double total = 0;
  for (const std::string& line : split(numa_maps, "\n")) {
    // address policy [file=... | heap] anon=512 N0=256 N1=256 kernelpagesize_kB=4
    const std::vector<std::string> words = split(line, " =");
    const auto is_code_or_heap = [](const std::string& word) {
      return word == "heap" || word.ends_with(".so") || word.find(".so.") != std::string::npos;
    };
    if (std::ranges::any_of(words, is_code_or_heap)) continue;
    const uint64_t page = leading_number(words.back()).value_or(0) << 10;
    std::map<size_t, uint64_t> bytes_by_node;
    uint64_t bytes = 0;
    for (size_t i = 0; i + 1 < words.size(); ++i) {
      const auto node = whole_number<size_t>(words[i].substr(1));
      if (words[i].starts_with('N') && node)
        bytes += bytes_by_node[*node] = page * leading_number(words[i + 1]).value_or(0);
    }
    if (bytes < kHugePageBytes) continue;
    shares.resize(std::max(shares.size(), bytes_by_node.rbegin()->first + 1));
    for (const auto& [node, own] : bytes_by_node) shares[node] += static_cast<double>(own);
    total += static_cast<double>(bytes);
  }
  for (double& share : shares) share /= total;
  return shares;
}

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
