// Modules that come from outside the build: a user's source, a prebuilt module, or one of our
// sources under another compiler. Each lies in the cache, under a name that follows its content.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "variants/compiler.h"
#include "variants/variant.h"

namespace tb {

// Why the compiler cannot build for the tier; empty if it can.
std::string compiler_problem(const Compiler& compiler, const Tier& tier);

// Compiles one source as the build compiles the tier's own. Throws InputError.
std::filesystem::path compile_module(const std::filesystem::path& source, const Tier& tier,
                                     const Compiler& compiler);

// A copy, so that building the module again does not change a campaign under way.
std::filesystem::path adopt_module(const std::filesystem::path& prebuilt);

// Opens a module from either function in a child, and returns its tier, which must be `tier` unless
// that is null. Throws as `describe_module` does.
const Tier& try_module(const std::filesystem::path& module, const Tier* tier);

// The variants of a module that has come through `try_module`, now or when its run was planned. It
// is opened here if this CPU can run it. A worker calls this, and a fork would disturb its pages.
const std::vector<Variant>& guest_variants(const std::filesystem::path& module, const Tier& tier);

}  // namespace tb
