// An imported run as a person reads it.
#pragma once

#include <string>

#include "imports/imported_run.h"

namespace tb {

std::string imported_text(const ImportedRun& run);

// A block to paste into a pull request.
std::string imported_markdown(const ImportedRun& run);

}  // namespace tb
