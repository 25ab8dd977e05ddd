#include "ggml/build.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <map>
#include <nlohmann/json.hpp>

#include "ggml/runtime.h"
#include "machine/process.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/name_text.h"
#include "variants/compiler.h"
#include "variants/library_cache.h"

namespace tb {
namespace {

constexpr double kLoadSeconds = 60;

// The ends of the names of ggml_cpu_has_* functions, with the tier that each amounts to.
constexpr auto kFeatures = std::to_array<std::pair<const char*, const char*>>({
    {"ssse3", "ssse3"},
    {"avx", nullptr},
    {"avx2", "avx2"},
    {"avx_vnni", "avxvnni"},
    {"avx512", "avx512bw"},
    {"avx512_vnni", "avx512vnni"},
    {"avx512_bf16", nullptr},
    {"amx_int8", nullptr},
    {"neon", "neon"},
    {"dotprod", "dotprod"},
    {"matmul_int8", "i8mm"},
    {"sve", nullptr},
    {"llamafile", nullptr},
});

// As the library's .comment section has it. Clang's builds name GCC too, for the C runtime.
std::string compiler_of(const std::string& library) {
  for (const char* mark : {"clang version ", "GCC: ("}) {
    const size_t at = library.rfind(mark);
    if (at != std::string::npos) return {library.c_str() + at};
  }
  return "unknown";
}

// The result of one of the build's functions; `absent` if its version has no such function.
template <class Result>
Result ask(const shim::Library& library, const std::string& name, Result absent) {
  const auto function = reinterpret_cast<Result (*)()>(library.function(name.c_str()));
  return function != nullptr ? function() : absent;
}

Json facts_of(shim::Library& library) {
  Json facts = {{"version", utf8_text(ask(library, "ggml_version", ""))},
                {"commit", utf8_text(ask(library, "ggml_commit", "unknown"))},
                {"score", ask(library, "ggml_backend_score", 1)}};
  if (facts["score"] == 0) throw std::runtime_error("its CPU library is not for this CPU");
  for (const auto& [name, tier] : kFeatures) {
    if (ask(library, std::string("ggml_cpu_has_") + name, 0) == 0) continue;
    facts["options"].push_back(name);
    if (tier != nullptr) facts["tier"] = tier;
  }
  facts["types"] = list_types(library);
  return facts;
}

// Even loading it may execute an instruction that this CPU lacks.
void learn_facts(GgmlBuild& build) {
  Child child = Child::fork([&](int pipe) {
    Json facts;
    try {
      facts = facts_of(*load_ggml_library(build.module));
    } catch (const std::runtime_error& error) {
      facts = {{"unavailable", utf8_text(error.what())}};
    }
    write_all(pipe, facts.dump() + "\n", "a build's description");
  });
  const ChildOutput output = child.finish(kLoadSeconds);
  if (!output.exit.ok()) {
    build.unavailable = "loading it " + output.exit.describe();
    return;
  }
  const ParsedJson facts = ParsedJson::parse(output.text());
  build.unavailable = facts.value("unavailable", "");
  if (!build.unavailable.empty()) return;
  if (const std::string version = facts["version"]; !version.empty())
    build.description += ", ggml " + version;
  if (build.commit.empty() && facts["commit"] != "unknown") build.commit = facts["commit"];
  build.options =
      fmt::to_string(fmt::join(facts.value("options", std::vector<std::string>{}), " "));
  build.score = facts["score"];
  build.tier = find_tier(facts.value("tier", "scalar"));
  build.unavailable = missing_for(*build.tier, host_cpu());
  if (build.unavailable.empty()) build.types = add_types(facts["types"], build.module, build.hash);
}

GgmlBuild describe_build(const GgmlTree& tree, const std::string& isa) {
  const char* mainline = tree.llama.empty() ? "ggml" : "llama.cpp";
  GgmlBuild build{.tree = tree, .isa = isa, .description = tree.ik ? "ik_llama.cpp" : mainline};
  build.commit = tree.commit;
  build.tier = find_tier("scalar");
  build.module =
      build_library(recipe_against(tree, "shim/module.cpp", {tree.base, build.cpu_library()}));
  std::string bytes = read_file(build.cpu_library());
  build.compiler = compiler_of(bytes);
  for (const std::filesystem::path& library : {tree.base, tree.llama}) {
    if (!library.empty()) bytes += read_file(library);
  }
  build.hash = hash_of(bytes);

  learn_facts(build);
  if (!isa.empty()) build.description += ", " + isa;
  if (!tree.build_type.empty()) build.description += ", " + tree.build_type;
  if (!tree.revision.empty()) build.description += ", " + tree.revision;
  return build;
}

SharedBuild open_once(const GgmlTree& tree, const std::string& isa) {
  static std::map<std::filesystem::path, SharedBuild> opened;
  SharedBuild& build = opened[tree.cpu_libraries.at(isa)];
  if (build == nullptr) build = std::make_shared<const GgmlBuild>(describe_build(tree, isa));
  return build;
}

}  // namespace

// Every library is named directly and found by our own search path, which goes before theirs: the
// libraries of a copied build still point to the original's.
LibraryRecipe recipe_against(const GgmlTree& tree, const std::filesystem::path& source,
                             const std::vector<std::filesystem::path>& libraries) {
  LibraryRecipe recipe{
      .name = "ggml-" + source.stem().string(),
      .sources = {harness_sources() / "ggml" / source},
      .compile_flags = {"-O2", "-w"},
      .link_flags = {"-Wl,--disable-new-dtags,--no-as-needed", "-Wl,--allow-shlib-undefined"}};
  recipe.compiler = default_compiler();
  if (tree.ik) recipe.compile_flags.emplace_back("-DTB_IK_LLAMA");
  for (const auto& folder : tree.include_folders)
    recipe.compile_flags.push_back("-I" + folder.string());
  for (const std::filesystem::path& library : libraries) {
    if (library.empty()) continue;
    recipe.link_flags.insert(recipe.link_flags.end(),
                             {library, "-Xlinker", "-rpath", "-Xlinker", library.parent_path()});
  }
  return recipe;
}

std::vector<SharedBuild> open_ggml_builds(const std::filesystem::path& folder,
                                          const std::string& isa) {
  const GgmlTree tree = find_ggml_tree(folder);
  std::vector<SharedBuild> builds;
  std::vector<std::string> known;
  for (const auto& [name, library] : tree.cpu_libraries) {
    if (isa.empty() || same_name(isa, "all") || same_name(isa, name))
      builds.push_back(open_once(tree, name));
    if (!name.empty()) known.push_back(name);
  }
  if (isa.empty()) return {*std::ranges::max_element(builds, {}, &GgmlBuild::score)};
  if (!builds.empty()) return builds;
  throw InputError(fmt::format("{}: it has no CPU library for '{}'; {}", folder.string(), isa,
                               known.empty() ? "it has a single one" : suggestion(isa, known)));
}

std::filesystem::path engine_program(const GgmlBuild& build) {
  const GgmlTree& tree = build.tree;
  LibraryRecipe recipe = recipe_against(
      tree, "shim/engine.cpp",
      {tree.llama, tree.registry, tree.base, tree.loads_backends ? "" : build.cpu_library()});
  recipe.program = true;
  return build_library(recipe);
}

}  // namespace tb
