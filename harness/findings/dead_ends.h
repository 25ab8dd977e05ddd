// Claims that the archive has already seen fail.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "findings/stored_runs.h"

namespace tb {

// A sentence for each claim of `planned` that is a negative result in `runs`, on the same machine
// and with both arms' sources unchanged, unless a later run won at that level or a deeper one.
std::vector<std::string> dead_ends_in(std::span<const StoredRun> runs, const Run& planned);

// The same for the default archive. It loads only runs that have these sources, and never throws.
std::vector<std::string> known_dead_ends(const Run& planned);

}  // namespace tb
