// What to do about a user's file that does not compile.
#pragma once

#include <string>

#include "variants/library_cache.h"
#include "variants/tiers.h"

namespace tb {

// A sentence, or nothing if the compiler's own messages must do. `recipe` is that for `tier`.
std::string compile_advice(const LibraryRecipe& recipe, const Tier& tier);

}  // namespace tb
