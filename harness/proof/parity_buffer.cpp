#include "proof/parity_buffer.h"

#include <sys/mman.h>

#include "support/sizes.h"

namespace tb {

Bytes GuardedBuffer::place(size_t size, size_t alignment, Position position) {
  constexpr size_t kMarginBytes = 256;
  if (pages_.size() < size + alignment) map(size + alignment);
  if (sealed_) protect(PROT_READ | PROT_WRITE);

  size_t begin = 0;
  if (position == Position::kAtEnd) begin = (pages_.size() - size) / alignment * alignment;
  if (position == Position::kUnaligned) begin = alignment;
  const size_t end = begin + size;
  before_ = pages_.first(begin).last(std::min(begin, kMarginBytes));
  after_ = pages_.subspan(end, std::min(pages_.size() - end, kMarginBytes));
  poison({before_.data(), before_.size() + size + after_.size()});
  return pages_.subspan(begin, size);
}

void GuardedBuffer::seal() { protect(PROT_READ); }

void GuardedBuffer::map(size_t size) {
  const size_t page = sizes::page_bytes();
  const size_t whole = sizes::round_up(size, page) + 2 * page;
  mapping_.reset();
  void* start = mmap(nullptr, whole, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (start == MAP_FAILED) throw std::bad_alloc();
  mapping_.reset(start, [whole](void* own) { munmap(own, whole); });
  pages_ = {static_cast<std::byte*>(start) + page, whole - 2 * page};
  protect(PROT_READ | PROT_WRITE);
}

void GuardedBuffer::protect(int protection) {
  if (mprotect(pages_.data(), pages_.size(), protection) != 0) throw std::bad_alloc();
  sealed_ = protection == PROT_READ;
}

}  // namespace tb
