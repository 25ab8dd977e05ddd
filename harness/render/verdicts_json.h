// verdicts.json.
#pragma once

#include <string>
#include "judge/verdicts.h"

namespace tb {

// Optional fields that are empty are left out, except `ratio`, `interval`, `roof_fraction` and
// `why`, which are null.
std::string verdicts_document(const Verdicts& verdicts);

}  // namespace tb
