// A process that disturbs timing on purpose, for `self-check`.
#pragma once

#include <cstddef>

#include "machine/process.h"

namespace tb {

// One unpinned thread that rewrites `bytes` of memory over and over, and so competes for a core,
// the caches and the bandwidth. It runs until the result is destroyed.
Child start_busy_process(size_t bytes);

}  // namespace tb
