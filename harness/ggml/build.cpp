#include "ggml/build.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "ggml/products.h"
#include "ggml/runtime.h"
#include "machine/process.h"
#include "support/files.h"
#include "support/hash.h"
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

// Every library is named directly and found by our own search path, which goes before theirs: the
// libraries of a copied build still point to the original's.
LibraryRecipe shim_recipe(const GgmlTree& tree, const std::string& part,
                          const std::vector<std::filesystem::path>& libraries) {
  LibraryRecipe recipe{
      .name = "ggml-" + part,
      .sources = {data_dir() / "ggml" / (part + ".cpp")},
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

// As the library's .comment section has it. Clang's builds name GCC too, for the C runtime.
std::string compiler_of(const std::string& library) {
  for (const char* mark : {"clang version ", "GCC: ("}) {
    const size_t at = library.rfind(mark);
    if (at != std::string::npos) return {library.c_str() + at};
  }
  return "unknown";
}

// Asked of a shape that suits every layout, as one matrix and as experts.
bool repacks(shim::Library& library, const Format& format) {
  return std::ranges::any_of(std::array{1, 2}, [&](int64_t count) {
    Tensor weights{.format = &format, .k = 1024, .rows = 64, .count = count};
    const std::vector<std::byte> zeros(weights.bytes());
    weights.data = zeros.data();
    Arena arena;
    LayerGraph graph(library, 1, true, arena);
    graph.add_layer({weights});
    return graph.path() != "plain";
  });
}

// The result of one of the build's functions; `absent` if its version has no such function.
template <class Result>
Result ask(const shim::Library& library, const std::string& name, Result absent) {
  const auto function = reinterpret_cast<Result (*)()>(library.function(name.c_str()));
  return function != nullptr ? function() : absent;
}

// Lines of a kind and a value.
std::string facts_of(shim::Library& library) {
  const int score = ask(library, "ggml_backend_score", 1);
  std::string lines =
      fmt::format("version {}\nscore {}\n", ask(library, "ggml_version", ""), score);
  if (score == 0) return lines + "unavailable its CPU library is not for this CPU\n";
  for (const auto& [name, tier] : kFeatures) {
    if (ask(library, std::string("ggml_cpu_has_") + name, 0) == 0) continue;
    lines += fmt::format("option {}\n", name);
    if (tier != nullptr) lines += fmt::format("tier {}\n", tier);
  }
  for (const Format& format : all_formats()) {
    if (!library.has_type(format.gguf_type, format.block_elements, format.block_bytes)) continue;
    lines += fmt::format("format {}\n", format.name);
    if (format.has_kernels() && repacks(library, format))
      lines += fmt::format("repacked {}\n", format.name);
  }
  return lines;
}

// Even loading it may execute an instruction that this CPU lacks.
void learn_facts(GgmlBuild& build) {
  Child child = Child::fork([&](int pipe) {
    std::string lines;
    try {
      lines = facts_of(*load_ggml_library(build.module));
    } catch (const std::runtime_error& error) {
      lines = fmt::format("unavailable {}\n", error.what());
    }
    write_all(pipe, lines, "a build's description");
  });
  const ChildOutput output = child.finish(kLoadSeconds);
  for (const std::string& line : output.lines) {
    const std::string kind = line.substr(0, line.find(' '));
    const std::string value = line.substr(kind.size() + 1);
    if (kind == "version" && !value.empty()) build.description += ", ggml " + value;
    if (kind == "option") build.options += (build.options.empty() ? "" : " ") + value;
    if (kind == "score") build.score = std::stoi(value);
    if (kind == "tier") build.tier = find_tier(value);
    if (kind == "format") build.formats.insert(find_format(value));
    if (kind == "repacked") build.repacked.insert(find_format(value));
    if (kind == "unavailable") build.unavailable = value;
  }
  if (!output.exit.ok()) build.unavailable = "loading it " + output.exit.describe();
  if (build.unavailable.empty()) build.unavailable = missing_for(*build.tier, host_cpu());
}

GgmlBuild describe_build(const GgmlTree& tree, const std::string& isa) {
  const char* mainline = tree.llama.empty() ? "ggml" : "llama.cpp";
  GgmlBuild build{.tree = tree, .isa = isa, .description = tree.ik ? "ik_llama.cpp" : mainline};
  build.tier = find_tier("scalar");
  build.module = build_library(shim_recipe(tree, "module", {tree.base, build.cpu_library()}));
  learn_facts(build);
  if (!isa.empty()) build.description += ", " + isa;
  if (!tree.build_type.empty()) build.description += ", " + tree.build_type;
  if (!tree.revision.empty()) build.description += ", " + tree.revision;

  std::string bytes = read_file(build.cpu_library());
  build.compiler = compiler_of(bytes);
  for (const std::filesystem::path& library : {tree.base, tree.llama}) {
    if (!library.empty()) bytes += read_file(library);
  }
  build.hash = hash_of(bytes);
  return build;
}

}  // namespace

std::shared_ptr<const GgmlBuild> open_ggml_build(const GgmlTree& tree, const std::string& isa) {
  static std::map<std::filesystem::path, std::shared_ptr<const GgmlBuild>> opened;
  std::shared_ptr<const GgmlBuild>& build = opened[tree.cpu_libraries.at(isa)];
  if (build == nullptr) build = std::make_shared<const GgmlBuild>(describe_build(tree, isa));
  return build;
}

std::shared_ptr<const GgmlBuild> best_ggml_build(const GgmlTree& tree) {
  std::shared_ptr<const GgmlBuild> best;
  for (const auto& [isa, library] : tree.cpu_libraries) {
    const auto build = open_ggml_build(tree, isa);
    if (best == nullptr || build->score > best->score) best = build;
  }
  return best;
}

std::filesystem::path engine_program(const GgmlBuild& build) {
  const GgmlTree& tree = build.tree;
  LibraryRecipe recipe = shim_recipe(
      tree, "engine",
      {tree.llama, tree.registry, tree.base, tree.loads_backends ? "" : build.cpu_library()});
  recipe.program = true;
  return build_library(recipe);
}

}  // namespace tb
