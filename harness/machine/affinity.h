// Which CPUs a thread may run on.
#pragma once

#include <vector>

namespace tb {

// Of the thread with this kernel id; 0 is the calling one.
std::vector<int> current_affinity(int thread_id = 0);

// The mask that this process started with, whatever has been pinned since.
const std::vector<int>& original_affinity();

// False, with errno set, if the system refuses.
bool set_affinity(const std::vector<int>& cpus, int thread_id = 0);

}  // namespace tb
