// Buffers between two pages that fault when touched.
#pragma once

#include <cstdint>
#include <memory>

#include "support/poison.h"

namespace tb {

// A buffer cannot touch both guard pages at once, so a case is run in several positions.
enum class Position : uint8_t { kAtEnd, kAtStart, kUnaligned };

// Holds one buffer at a time, and keeps its pages for the next.
class GuardedBuffer {
 public:
  // A poisoned buffer. kUnaligned gives it the stated alignment and no more.
  Bytes place(size_t size, size_t alignment, Position position);

  // Makes writing fault, until the next `place`.
  void seal();

  // Whether the poison next to the buffer, where no guard page is, is still there.
  [[nodiscard]] bool margins_intact() const { return is_poison(before_) && is_poison(after_); }

 private:
  void map(size_t size);

  std::shared_ptr<void> mapping_;
  Bytes pages_;  // without the guards
  Bytes before_;
  Bytes after_;
};

}  // namespace tb
