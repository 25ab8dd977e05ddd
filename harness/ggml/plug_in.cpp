#include "ggml/plug_in.h"

#include <fmt/format.h>

#include <algorithm>

#include "ggml/plugin/protocol.h"
#include "machine/system_files.h"
#include "proof/attention_proof.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

fs::path cached(const std::string& content, const char* ending) {
  fs::path path = created_cache_dir() / ("plug-" + hash_of(content) + ending);
  if (!fs::exists(path)) replace_file(path, content);
  return path;
}

// A copy, so that building the file again changes nothing for a service that is set up.
std::string name_of_copy(const fs::path& library) {
  return cached(read_file(library), ".so").filename();
}

// Those of the tiers' features that Linux lists, which is where the plug-in looks.
std::string listed_flags(const Tier& first, const Tier& second) {
  static const std::vector<std::string> listed = split(read_system_file("/proc/cpuinfo"), " \t\n");
  std::string flags = ",";
  for (const Tier* tier : {&first, &second}) {
    for (const std::string& feature : tier->features) {
      if (std::ranges::count(listed, feature) > 0) flags += feature + ",";
    }
  }
  return flags;
}

std::string table_line(const Variant& variant) {
  const std::span kernels(variant.module->kernels, variant.module->kernel_count);
  const QuantizerPlace quantizer = place_of_best_quantizer(*variant.activations);
  return fmt::format(
      "{} {} {} {} {} {} {} {} {}\n", variant.format->gguf_type, name_of_copy(variant.module_path),
      std::ranges::find(kernels, variant.kernel) - kernels.begin(), name_of_copy(quantizer.module),
      quantizer.index, variant.activations->block_elements, variant.activations->block_bytes,
      listed_flags(*variant.tier, *quantizer.tier), replaced(variant.id, "\n", " "));
}

std::string before_others(const std::string& first, const char* variable) {
  const std::string others = environment(variable);
  return others.empty() ? first : first + ":" + others;
}

}  // namespace

Plugged best_for(const GgmlBuild& build) {
  Plugged plugged{.attention = best_attention()};
  for (const Format& format : all_formats()) {
    if (format.has_kernels() && build.types.contains(&format))
      plugged.kernels.push_back(best_variant(format));
  }
  return plugged;
}

std::vector<Proof> prove_plugged(const Plugged& plugged, uint64_t seed,
                                 const ProofOptions& options) {
  std::vector<Proof> proofs = prove_all(plugged.kernels, seed, options);
  if (plugged.attention)
    proofs.push_back(prove_attention({&*plugged.attention, 1}, seed, options).front());
  return proofs;
}

void require_pluggable(const GgmlBuild& build) {
  if (build.tree.ik)
    throw InputError("it is ik_llama.cpp, which has no buffer types that a plug-in could add to");
  if (build.tree.llama.empty()) throw InputError("it has no libllama.so, and so no engine");
  if (!build.unavailable.empty()) throw InputError(build.unavailable);
}

PlugIn make_plug_in(const GgmlBuild& build, const Plugged& plugged) {
  LibraryRecipe recipe = recipe_against(build.tree, "plugin/plugin.cpp", {build.tree.base});
  for (const char* source : {"model/schedule.cpp", "model/attention_tasks.cpp"})
    recipe.sources.push_back(harness_sources() / source);
  recipe.compile_flags.insert(
      recipe.compile_flags.end(),
      {"-fvisibility=hidden", "-pthread", "-I" + harness_sources().string(),
       "-I" + (data_dir() / "kernels").string(), "-I" + (data_dir() / "kernels/include").string()});
  recipe.link_flags.insert(recipe.link_flags.end(), {"-pthread", "-ldl"});
  const fs::path library = build_library(recipe);
  std::string table = library.filename().string() + " " + name_of_copy(build.tree.base) + "\n";
  for (const Variant& variant : plugged.kernels) table += table_line(variant);
  if (const auto& attention = plugged.attention) {
    table += fmt::format("{} {} {} {}\n", TB_PLUG_ATTENTION, name_of_copy(attention->module_path),
                         listed_flags(*attention->tier, *attention->tier), attention->id());
  }
  return {library, cached(table, ".table")};
}

Environment environment_for(const PlugIn& plug_in) {
  const fs::path loader = build_library({.name = "ggml-loader",
                                         .compiler = default_compiler(),
                                         .sources = {harness_sources() / "ggml/plugin/loader.c"},
                                         .compile_flags = {"-O2"},
                                         .link_flags = {"-Wl,--as-needed", "-pthread", "-ldl"}});
  const std::string folder = loader.parent_path();
  if (folder.find_first_of(":;$\n") != std::string::npos) {
    throw InputError(folder +
                     ": the system's loader cannot be given this path; name a plainer folder in "
                     "TIERBENCH_CACHE");
  }
  // A space separates the entries of LD_PRELOAD, but not those of the search path.
  const bool by_search = folder.find(' ') != std::string::npos;
  Environment variables = {
      {TB_PLUG_TABLE, plug_in.table},
      {"LD_PRELOAD", before_others(by_search ? loader.filename() : loader, "LD_PRELOAD")}};
  if (by_search) variables["LD_LIBRARY_PATH"] = before_others(folder, "LD_LIBRARY_PATH");
  return variables;
}

}  // namespace tb
