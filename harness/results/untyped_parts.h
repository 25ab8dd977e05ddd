// A run keeps its machine and its proofs as JSON, so loading it does not check their types.
#pragma once

#include "results/run.h"

namespace tb {

// Throws InputError, naming the field, if one that is read later has the wrong type.
void validate_untyped_parts(const Run& run);

}  // namespace tb
