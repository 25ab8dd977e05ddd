// From an arm as typed to its id. Nothing here looks at the machine or its files.
#pragma once

#include <string_view>
#include "records/arm.h"

namespace tb {

// Throws InputError.
ArmId parse_arm(std::string_view arm);

// Whether it may follow the '+'.
bool is_compiler_name(std::string_view name);

// The NAME of a path "{NAME}", which `--peer` gives on the command line; empty for any other.
std::string peer_name(const ArmId& id);

}  // namespace tb
