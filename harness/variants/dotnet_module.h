// A C# file as a module.
#pragma once

#include <filesystem>

#include "variants/tiers.h"

namespace tb {

// It lies in the cache, and starts a runtime whose JIT is held to the tier. Throws InputError.
std::filesystem::path compile_csharp_module(const std::filesystem::path& source, const Tier& tier);

}  // namespace tb
