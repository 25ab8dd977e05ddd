// Claims that the archive has already seen fail.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "judge/findings/stored_runs.h"

namespace tb {

// A sentence for each claim of `planned` that is a negative result in `runs`, on the same machine
// and with both arms' sources unchanged, unless a later run won at that level or a deeper one.
std::vector<std::string> dead_ends_in(std::span<const StoredRun> runs, const Run& planned);

}  // namespace tb
