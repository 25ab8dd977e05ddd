// For commands that take kernels, and do not compare them.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "arms/kind.h"

namespace tb {

// What the typed arms mean in these formats; one for a format where `best` stands for several.
// Each has a variant. Throws InputError for an arm that is no kernel, or has none of the formats.
std::vector<ArmChoice> choose_kernels(std::span<const std::string> typed,
                                      std::span<const Format* const> formats);

// Those named, or without a name all that have kernels. Throws InputError.
std::vector<const Format*> formats_with_kernels(std::span<const std::string> names);

}  // namespace tb
