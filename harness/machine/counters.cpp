#include "machine/counters.h"

#include "machine/energy.h"
#include "machine/event_group.h"
#include "machine/events.h"

namespace tb {

std::string why_uncountable(const std::string& event, const std::vector<int>& thread_ids) {
  if (event == kEnergyEvent) return Energy().unavailable();
  try {
    EventGroup group({event}, thread_ids);
    group.enable();
    group.disable();
    const GroupCounts counts = group.take();
    if (!counts.whole()) return kSharedCounter;
    return counts.values.front() == 0 && never_zero(event) ? kDeadCounter : "";
  } catch (const Uncountable& why) {
    return why.what();
  }
}

}  // namespace tb
