// Changes to a build's sources that its preprocessor left out, and that no library can show.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "ggml/build.h"

namespace tb {

// Reasons, each with a function or a file. Empty unless both builds lie beside their sources.
std::vector<std::pair<std::string, std::string>> uncompiled_changes(const GgmlBuild& baseline,
                                                                    const GgmlBuild& patched);

}  // namespace tb
