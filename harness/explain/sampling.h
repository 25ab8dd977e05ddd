// Where a thread spends its time, by a timer, which needs no PMU.
#pragma once

#include <cstdint>
#include <functional>
#include <vector>

namespace tb {

// The addresses at which the timer found the calling thread during `work`.
std::vector<uintptr_t> sample_addresses(const std::function<void()>& work);

}  // namespace tb
