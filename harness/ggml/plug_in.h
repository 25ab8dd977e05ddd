// Puts kernels into an unmodified build of llama.cpp. The code that runs there is in plugin/.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>

#include "ggml/build.h"
#include "variants/variant.h"

namespace tb {

using Environment = std::map<std::string, std::string>;

// Files in the cache, each named after its content.
struct PlugIn {
  std::filesystem::path library;
  std::filesystem::path table;
};

// Throws InputError, with the reason, if it is plain that the build can take no plug-in.
void require_pluggable(const GgmlBuild& build);

// Compiles what is not cached. The kernels can run here, and are of different formats, all of which
// the build has.
PlugIn make_plug_in(const GgmlBuild& build, std::span<const Variant> kernels);

// The variables that make the build's programs load it, with what they hold here already.
Environment environment_for(const PlugIn& plug_in);

// Has a child process load the plug-in into the build, and checks each kernel's dense and expert
// products there. Throws InputError with the reason.
void try_plug_in(const GgmlBuild& build, std::span<const Variant> kernels);

}  // namespace tb
