// Puts kernels into an unmodified build of llama.cpp. The code that runs there is in plugin/.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <string>

#include "ggml/build.h"
#include "proof/proof.h"

namespace tb {

using Environment = std::map<std::string, std::string>;

// What runs inside the build. The kernels can run here, and are of different formats, all of which
// the build has.
struct Plugged {
  std::vector<Variant> kernels;
  std::optional<AttentionVariant> attention;
};

// `best` for each format of the build that has kernels, and attention.
Plugged best_for(const GgmlBuild& build);

// The kernels' proofs, in their order, and then attention's.
std::vector<Proof> prove_plugged(const Plugged& plugged, uint64_t seed,
                                 const ProofOptions& options);

// Files in the cache, each named after its content.
struct PlugIn {
  std::filesystem::path library;
  std::filesystem::path table;
};

// Throws InputError, with the reason, if it is plain that the build can take no plug-in.
void require_pluggable(const GgmlBuild& build);

// Compiles what is not cached.
PlugIn make_plug_in(const GgmlBuild& build, const Plugged& plugged);

// The variables that make the build's programs load it, with what they hold here already.
Environment environment_for(const PlugIn& plug_in);

// Has a child process load the plug-in into the build, and checks each kernel's dense and expert
// products there, and attention. Throws InputError with the reason.
void try_plug_in(const GgmlBuild& build, const Plugged& plugged);

}  // namespace tb
