// What this build's dispatcher would pick on the machine of a stored run.
#pragma once

#include <string>
#include <vector>

#include "judge/findings/choice.h"
#include "records/best_choice.h"

namespace tb {

// The variants that dispatch may pick, in its order of preference: the first is `best`. Empty for
// a machine of another architecture, and for a format without kernels.
std::vector<Dispatched> dispatch_order(const MachineName& machine, const std::string& format);

// The same by the kernels' priorities alone, without any measured choice.
std::vector<Dispatched> declared_order(const MachineName& machine, const std::string& format);

// What `best` should mean from now on, for the formats in which this run found a faster variant.
BestChoices choices_from(const StoredRun& race);

}  // namespace tb
