// Whether an event can be counted here.
#pragma once

#include <string>
#include <vector>

namespace tb {

// Tries the event, which may be "joules": the reason and the remedy, or nothing if it counts.
std::string why_uncountable(const std::string& event, const std::vector<int>& thread_ids);

}  // namespace tb
