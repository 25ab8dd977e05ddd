// Which CPUs the calling thread may run on.
#pragma once

#include <vector>

namespace tb {

std::vector<int> current_affinity();

// The mask that this process started with, whatever has been pinned since.
const std::vector<int>& original_affinity();

// False, with errno set, if the system refuses.
bool set_affinity(const std::vector<int>& cpus);

}  // namespace tb
