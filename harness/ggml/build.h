// One CPU library of a user's ggml build, with our shim compiled against it.
#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "formats/catalogue.h"
#include "ggml/tree.h"
#include "ggml/types.h"
#include "variants/library_cache.h"
#include "variants/tiers.h"

namespace tb {

struct GgmlBuild {
  GgmlTree tree;
  std::string isa;  // names its CPU library; empty if the build has only one
  std::filesystem::path module;

  std::string description;  // "llama.cpp, ggml 0.12.0, haswell"
  std::string commit;       // empty if it does not say
  std::string compiler;
  std::string options;         // the features that it says it was built with
  std::string hash;            // of its libraries
  const Tier* tier = nullptr;  // the highest that those features amount to
  int score = 0;               // how well it says that it suits this CPU: 0 for not at all
  GgmlTypes types;
  std::string unavailable;  // why it cannot run here

  [[nodiscard]] bool repacks(const Format* format) const {
    return types.contains(format) && types.at(format).repacked();
  }
  [[nodiscard]] bool has_row_scales(const Format& format, bool repack) const {
    return types.contains(&format) && types.at(&format).has_row_scales(format, repack);
  }
  [[nodiscard]] const std::filesystem::path& cpu_library() const {
    return tree.cpu_libraries.at(isa);
  }
};

using SharedBuild = std::shared_ptr<const GgmlBuild>;

// The CPU library of that name, each for "all", or for no name the one that the build itself would
// load here. It compiles the shim unless that is cached, lets a child process load it, and adds the
// build's types to the catalogue. The same library gives the same object. Throws InputError.
std::vector<SharedBuild> open_ggml_builds(const std::filesystem::path& folder,
                                          const std::string& isa);

// For a source under harness/ggml, with the build's headers and these of its libraries.
LibraryRecipe recipe_against(const GgmlTree& tree, const std::filesystem::path& source,
                             const std::vector<std::filesystem::path>& libraries);

// The program that runs the build's engine, compiled unless it is cached.
std::filesystem::path engine_program(const GgmlBuild& build);

}  // namespace tb
