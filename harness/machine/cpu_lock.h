// Keeps two measuring processes, of any users, off the same CPUs.
#pragma once

#include <vector>

#include "support/descriptor.h"

namespace tb {

// Waits, saying for whom, until no other process holds any CPU of this one's affinity mask. It
// then holds them until it ends, however it ends. A second call does nothing.
void hold_own_cpus();

// The same for `cpus`, in ascending order, until the result is destroyed. If the lock's folder,
// TIERBENCH_LOCK_DIR or else /tmp, cannot be used, it warns and holds nothing.
Descriptor hold_cpus(const std::vector<int>& cpus);

}  // namespace tb
