// Modules that come from outside the build: a user's source, a prebuilt module, or one of our
// sources under another compiler. Each lies in the cache, named after a hash of its content.
#pragma once

#include "variants/compiler.h"
#include "variants/module.h"

namespace tb {

// The flags that all tiers share.
std::vector<std::string> shared_module_flags();

// Leaves these beside the module, for `load_module` to read.
void write_manifest(const std::filesystem::path& module, const std::vector<std::string>& flags,
                    const std::string& hash);

// The source and its headers, but for the system's.
std::vector<std::filesystem::path> files_of_module(const std::filesystem::path& source,
                                                   const Tier& tier);

// Why the compiler cannot build for the tier; empty if it can.
std::string compiler_problem(const Compiler& compiler, const Tier& tier);

// Compiles one source as the build compiles the tier's own. Throws InputError.
std::filesystem::path compile_module(const std::filesystem::path& source, const Tier& tier,
                                     const Compiler& compiler);

// A copy, so that building the module again does not change a campaign under way.
std::filesystem::path adopt_module(const std::filesystem::path& prebuilt);

// The variants of a module that has passed `try_module`, now or when its run was planned. If this
// CPU can run it, it is opened without a child: after a fork, a worker's pages would fault when
// written.
const std::vector<Variant>& guest_variants(const std::filesystem::path& module, const Tier& tier);

}  // namespace tb
