// Kernels' sources as a folder that builds alone.
#pragma once

#include <filesystem>
#include <span>

#include "variants/variant.h"

namespace tb {

// Each has a source. `folder` must be new or empty. Returns the number of files. Throws InputError.
size_t export_kernels(std::span<const Variant> kernels, const std::filesystem::path& folder);

}  // namespace tb
