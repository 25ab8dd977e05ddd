// Opening one module, or learning what it holds without opening it.
#pragma once

#include <filesystem>

#include "machine/process.h"
#include "support/error.h"
#include "variants/variant.h"

namespace tb {

struct Module {
  const Tier* tier = nullptr;
  const tb_module* contents = nullptr;  // null unless it is open in this process
  std::vector<Variant> variants;        // in the order of their ids
};

// A child did not survive opening a module.
struct LoadFailure : InputError {
  LoadFailure(const std::string& path, const Exit& exit)
      : InputError(path + ": opening it " + exit.describe() +
                   "; has it a vector constant at namespace scope?"),
        kind(failure_of(exit)),
        reason(exit.describe() + " while its module was loaded, before any call") {}

  Failure kind;
  std::string reason;  // for a stored run, and so without the path
};

inline constexpr const char* kHowToNameABuild =
    "Name a ggml build that knows the type: in `ab` and `run` as the arm ggml:DIR or with --engine "
    "ggml:DIR, and elsewhere with --oracle ggml:DIR";

// The message for a format that needs one.
std::string only_a_build_knows(std::string_view format);

// The first rule that the descriptor breaks; empty if none.
std::string descriptor_problem(const tb_kernel& kernel);

// Opens the module for good. The caller has checked that this CPU can run it. Throws InputError
// for a file that is no module of this tier and interface version, or has a malformed descriptor.
Module open_module(const std::filesystem::path& path, const Tier& tier);

// The same from a private copy of the file, so that the code lies in other pages.
Module open_module_copy(const std::filesystem::path& path, const Tier& tier);

// Opens it if `unavailable` is empty. Otherwise a child process describes its variants, since even
// opening it may execute an instruction that this CPU lacks. Throws LoadFailure too.
Module load_module(const std::filesystem::path& path, const Tier& tier,
                   const std::string& unavailable);

// Opens it in a child, and returns its tier, which must be `tier` unless that is null. Throws as
// `load_module` does.
const Tier& try_module(const std::filesystem::path& path, const Tier* tier);

// The build leaves "flags <flags>" and one "<source> <hash>" a line beside each module. A guest
// module has "hash <hash>" for all its sources.
inline std::filesystem::path manifest_beside(std::filesystem::path module) {
  return module.replace_extension("manifest");
}

}  // namespace tb
