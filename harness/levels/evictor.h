// Pushes everything out of the caches, by reading more than they hold.
#pragma once

#include <cstddef>
#include <span>

#include "arms/arm.h"

namespace tb {

class Evictor {
 public:
  // The memory is taken from the cell's arena on first use.
  Evictor(size_t bytes, CellResources& resources) : bytes_(bytes), resources_(resources) {}

  // Before a whole call, or a part of one. Leaves the arm's threads awake, and the cell's pool
  // asleep unless they are the same.
  void evict_for(Arm& arm, bool part);

  // What an eviction before a part takes. Every arm must be parked, and stays so.
  double seconds_for_part();

 private:
  void read(bool part);

  size_t bytes_;
  CellResources& resources_;
  std::span<const std::byte> memory_;
};

}  // namespace tb
