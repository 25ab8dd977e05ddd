// One CPU library of a user's ggml build, with our shim compiled against it.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>

#include "formats/catalogue.h"
#include "ggml/tree.h"
#include "variants/tiers.h"

namespace tb {

struct GgmlBuild {
  GgmlTree tree;
  std::string isa;  // names its CPU library; empty if the build has only one
  std::filesystem::path module;

  std::string description;  // "llama.cpp, ggml 0.12.0, haswell"
  std::string compiler;
  std::string options;         // the features that it says it was built with
  std::string hash;            // of its libraries
  const Tier* tier = nullptr;  // the highest that those features amount to
  int score = 0;               // how well it says that it suits this CPU: 0 for not at all
  std::set<const Format*> formats;
  std::set<const Format*> repacked;  // those for which it has another layout
  std::string unavailable;           // why it cannot run here

  [[nodiscard]] const std::filesystem::path& cpu_library() const {
    return tree.cpu_libraries.at(isa);
  }
};

// Compiles the shim unless it is cached, and lets a child process load it. Throws InputError if it
// does not compile. The same library gives the same object.
std::shared_ptr<const GgmlBuild> open_ggml_build(const GgmlTree& tree, const std::string& isa);

// The one that the build itself would load on this CPU.
std::shared_ptr<const GgmlBuild> best_ggml_build(const GgmlTree& tree);

// The program that runs the build's engine, compiled unless it is cached.
std::filesystem::path engine_program(const GgmlBuild& build);

}  // namespace tb
