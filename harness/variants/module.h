// Opening one module, or learning what it holds without opening it.
#pragma once

#include <tierbench/kernel.h>

#include <filesystem>
#include <string>
#include <vector>

#include "machine/process.h"
#include "support/error.h"
#include "variants/variant.h"

namespace tb {

struct Module {
  const tb_module* contents = nullptr;  // null unless it is open in this process
  std::vector<Variant> variants;        // in the order of their ids
};

// A child did not survive opening a module.
struct LoadFailure : InputError {
  LoadFailure(const std::filesystem::path& path, const Exit& exit);

  Failure kind;
  std::string reason;  // holds no path
};

// Opens the module for good. The caller has checked that this CPU can run it. Throws InputError
// for a file that is no module of this tier and interface version, or has a malformed descriptor.
Module open_module(const std::filesystem::path& path, const Tier& tier);

// The same from a private copy of the file, so that the code lies in other pages.
Module open_module_copy(const std::filesystem::path& path, const Tier& tier);

// The variants, marked `unavailable`, as a child process finds them: even opening a module may
// execute an instruction that this CPU lacks. Throws as `open_module` does, or LoadFailure.
Module describe_module(const std::filesystem::path& path, const Tier& tier,
                       const std::string& unavailable);

// Opens it if `unavailable` is empty, and else describes it.
Module load_module(const std::filesystem::path& path, const Tier& tier,
                   const std::string& unavailable);

// The build leaves "flags <flags>" and one "<source> <hash>" a line beside each module.
std::filesystem::path manifest_beside(std::filesystem::path module);

// The tier that a module says it was built for, asked in the same way.
const Tier& tier_of_module(const std::filesystem::path& path);

}  // namespace tb
