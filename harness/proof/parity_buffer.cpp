#include "proof/parity_buffer.h"

#include <sys/mman.h>

#include "support/sizes.h"

namespace tb {
namespace {

// Of the pages that `bytes` touches.
void protect(Bytes bytes, int protection) {
  const size_t offset = reinterpret_cast<uintptr_t>(bytes.data()) % sizes::page_bytes();
  if (mprotect(bytes.data() - offset, offset + bytes.size(), protection) != 0)
    throw std::bad_alloc();
}

}  // namespace

Bytes GuardedBuffer::place(size_t size, size_t alignment, Position position) {
  constexpr size_t kMarginBytes = 256;
  if (pages_.size() < size + alignment) map(size + alignment);

  size_t begin = 0;
  if (position == Position::kAtEnd) begin = (pages_.size() - size) / alignment * alignment;
  if (position == Position::kUnaligned) begin = alignment;
  const size_t end = begin + size;
  before_ = pages_.first(begin).last(std::min(begin, kMarginBytes));
  after_ = pages_.subspan(end, std::min(pages_.size() - end, kMarginBytes));
  const Bytes used = {before_.data(), before_.size() + size + after_.size()};
  // Not all pages: after a large case, they would take longer than a small case itself.
  protect(used, PROT_READ | PROT_WRITE);
  poison(used);
  return pages_.subspan(begin, size);
}

void GuardedBuffer::seal() { protect(pages_, PROT_READ); }

void GuardedBuffer::map(size_t size) {
  const size_t page = sizes::page_bytes();
  const size_t whole = sizes::round_up(size, page) + 2 * page;
  mapping_.reset();
  void* start = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_.reset(start, [whole](void* own) { munmap(own, whole); });
  pages_ = {static_cast<std::byte*>(start) + page, whole - 2 * page};
  protect(pages_, PROT_READ | PROT_WRITE);
}

}  // namespace tb
