// A run's verdicts as a block to paste into a pull request.
#pragma once

#include <string>

#include "judge/verdicts.h"

namespace tb {

std::string markdown_text(const Run& run, const Verdicts& verdicts);

}  // namespace tb
