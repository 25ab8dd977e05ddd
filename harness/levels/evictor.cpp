#include "levels/evictor.h"

#include <algorithm>

#include "levels/regimes.h"
#include "support/stopwatch.h"

namespace tb {

// Parts are many, and do so much with each weight that the last few hits in a cache do not show.
void Evictor::read(bool part) {
  const size_t bytes = part ? std::min(bytes_, least_dram_bytes(resources_.binding)) : bytes_;
  if (memory_.size() < bytes) memory_ = written_memory(bytes, resources_.arena);
  read_through(memory_.first(bytes), resources_.pool);
}

void Evictor::evict_for(Arm& arm, bool part) {
  if (arm.thread_ids() == resources_.pool.thread_ids()) {
    read(part);
    return;
  }
  arm.park();
  read(part);
  resources_.pool.park();
  arm.wake();
}

double Evictor::seconds_for_part() {
  Stopwatch stopwatch;
  read(true);
  const double first = stopwatch.lap();
  read(true);
  const double second = stopwatch.lap();
  resources_.pool.park();
  return std::min(first, second);
}

}  // namespace tb
