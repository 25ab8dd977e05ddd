// likwid's marker API, in a build with TIERBENCH_LIKWID_MARKERS.
#pragma once

#include "machine/thread_pool.h"

namespace tb {

struct LikwidMarkers {
  void (*open)();
  // Starts or stops the region on each of the pool's CPUs, whichever thread then works there.
  void (*mark)(ThreadPool& pool, bool starting);
  void (*close)();
};

// Null in a build without them.
const LikwidMarkers* likwid_markers();

}  // namespace tb
