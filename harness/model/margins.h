// Poisoned bytes beside the buffers of timed code, which show a write outside them. Guard pages
// would break up the huge pages that those buffers lie on.
#pragma once

#include <cstring>
#include <string>
#include <vector>

#include "machine/memory.h"
#include "model/arm_fault.h"
#include "support/poison.h"

namespace tb {

class Margins {
 public:
  // A whole page, so that a buffer after a margin is aligned as it would be without.
  static constexpr size_t kBytes = 4096;

  // Poisons the margin at `start`. `buffer` names what it lies beside: "scratch".
  void watch(std::byte* start, const char* buffer) {
    margins_.emplace_back(Bytes(start, kBytes), buffer);
    poison(margins_.back().first);
  }

  // A piece of the arena with a margin on each side.
  Bytes allocate(Arena& arena, size_t bytes, const char* buffer) {
    std::byte* const data = arena.allocate(bytes + 2 * kBytes) + kBytes;
    watch(data - kBytes, buffer);
    watch(data + bytes, buffer);
    return {data, bytes};
  }

  // Throws ArmFault if any has been written to.
  void check() const {
    for (const auto& [bytes, buffer] : margins_) {
      const bool uniform = std::memcmp(bytes.data(), &bytes[1], kBytes - 1) == 0;
      if (!uniform || bytes[0] != kPoison)
        throw ArmFault(std::string("writes outside its ") + buffer);
    }
  }

 private:
  std::vector<std::pair<Bytes, const char*>> margins_;
};

}  // namespace tb
