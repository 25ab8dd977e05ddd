// The options of a build's engine, as llama-bench takes them.
#pragma once

#include <string>
#include <vector>

#include "records/workload.h"

namespace tb {

// Each is NAME=VALUE, with a name of llama-bench's flags or of its JSON output. Throws InputError.
BuildOptions parse_engine_options(const std::vector<std::string>& typed);

}  // namespace tb
