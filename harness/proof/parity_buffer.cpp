#include "proof/parity_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <new>
#include "support/sizes.h"

namespace tb {
namespace {

constexpr size_t kMarginBytes = 256;

}  // namespace

GuardedBuffer::~GuardedBuffer() { unmap(); }

Bytes GuardedBuffer::place(size_t size, size_t alignment, Position position) {
  if (pages_.size() < size + alignment) map(size + alignment);
  if (sealed_) protect(PROT_READ | PROT_WRITE);

  size_t begin = 0;
  if (position == Position::kAtEnd) begin = (pages_.size() - size) / alignment * alignment;
  if (position == Position::kUnaligned) begin = alignment;
  const size_t end = begin + size;
  before_ = pages_.first(begin).last(std::min(begin, kMarginBytes));
  after_ = pages_.subspan(end, std::min(pages_.size() - end, kMarginBytes));
  std::memset(before_.data(), static_cast<int>(kPoison), before_.size() + size + after_.size());
  return pages_.subspan(begin, size);
}

void GuardedBuffer::seal() { protect(PROT_READ); }

bool GuardedBuffer::margins_intact() const { return is_poison(before_) && is_poison(after_); }

void GuardedBuffer::map(size_t size) {
  unmap();
  const size_t page = sizes::page_bytes();
  const size_t inner = sizes::round_up(size, page);
  void* mapping = mmap(nullptr, inner + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  pages_ = {static_cast<std::byte*>(mapping) + page, inner};
  protect(PROT_READ | PROT_WRITE);
}

void GuardedBuffer::unmap() {
  if (!pages_.empty())
    munmap(pages_.data() - sizes::page_bytes(), pages_.size() + 2 * sizes::page_bytes());
  pages_ = {};
}

void GuardedBuffer::protect(int protection) {
  if (mprotect(pages_.data(), pages_.size(), protection) != 0) throw std::bad_alloc();
  sealed_ = protection == PROT_READ;
}

}  // namespace tb
