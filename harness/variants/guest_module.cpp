#include "variants/guest_module.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <tuple>

#include "support/error.h"
#include "support/files.h"
#include "support/hash.h"
#include "support/text.h"
#include "variants/compile_advice.h"
#include "variants/library_cache.h"

namespace tb {
namespace {

namespace fs = std::filesystem;

LibraryRecipe module_recipe(const fs::path& source, const Tier& tier, const Compiler& compiler) {
  const fs::path kernels = fs::canonical(data_dir() / "kernels");
  LibraryRecipe recipe{.compiler = compiler};
  recipe.name = fmt::format("{}@{}{}", source.filename().string(), tier.name,
                            compiler.name == "default" ? "" : "+" + compiler.name);
  recipe.sources = {source, kernels / "common/module.cpp"};
  recipe.compile_flags = shared_module_flags();
  recipe.compile_flags.insert(
      recipe.compile_flags.end(),
      {"-fvisibility=hidden", "-Wno-psabi", "-I" + kernels.string(),
       "-I" + (kernels / "include").string(), fmt::format("-DTB_TIER_NAME=\"{}\"", tier.name),
       fmt::format("-DTB_TIER_HEADER=\"tiers/{}\"", tier.header)});
  // The entry point goes without the tier's flags, so that any CPU can ask what the module holds.
  recipe.first_source_flags = split(tier.flags, " ");
  // Line tables are for `explain`, and change no code.
  recipe.first_source_flags.insert(recipe.first_source_flags.end(),
                                   {"-g1", "-include", kernels / "include/tierbench/vec_dot.h"});
  recipe.link_flags = {"-Wl,--no-undefined", "-Xlinker",
                       "--version-script=" + (kernels / "common/module.map").string()};
  return recipe;
}

// "-I/home/me/include" gives "-I.../include".
std::string without_private_folders(std::vector<std::string> flags) {
  for (std::string& flag : flags) {
    const size_t first = flag.find('/');
    if (first != std::string::npos) flag.replace(first, flag.rfind('/') - first, "...");
  }
  return fmt::format("{}", fmt::join(flags, " "));
}

}  // namespace

void write_manifest(const fs::path& module, const std::vector<std::string>& flags,
                    const std::string& hash) {
  replace_file(manifest_beside(module),
               fmt::format("flags {}\nhash {}\n", without_private_folders(flags), hash));
}

std::vector<std::string> shared_module_flags() {
  const fs::path path = module_dir() / "toolchain";
  const std::string flags = read_entries(path)["flags"];
  if (flags.empty()) throw std::runtime_error(path.string() + " is missing; build again");
  return split(flags, " ");
}

std::vector<fs::path> files_of_module(const fs::path& source, const Tier& tier) {
  std::vector<fs::path> files;
  for (const std::string& file :
       files_read(module_recipe(source, tier, default_compiler()), source))
    files.push_back(fs::path(file).lexically_normal());
  return files;
}

std::string compiler_problem(const Compiler& compiler, const Tier& tier) {
  if (find_program(compiler.program).empty())
    return fmt::format("the compiler {} is not installed", compiler.name);
  const std::string complaint = flag_complaint(compiler, split(tier.flags, " "));
  if (complaint.empty()) return {};
  return fmt::format("the compiler {} cannot build for {}: {}", compiler.name, tier.name,
                     without_private_folders(split(complaint, " ")));
}

fs::path compile_module(const fs::path& source, const Tier& tier, const Compiler& compiler) {
  // Once in a process, so that all claims about a file judge the same state of it.
  using Key = std::tuple<fs::path, const Tier*, std::string, std::vector<std::string>>;
  static std::map<Key, fs::path> compiled;
  const Key key{source, &tier, compiler.program, compiler.flags};
  if (compiled.contains(key)) return compiled.at(key);

  const LibraryRecipe recipe = module_recipe(source, tier, compiler);
  fs::path module;
  try {
    module = build_library(recipe);
  } catch (const InputError& error) {
    const std::string advice = compile_advice(recipe, tier);
    if (advice.empty()) throw;
    throw InputError(fmt::format("{} does not compile: {}", source.string(), advice));
  }
  if (!fs::exists(manifest_beside(module))) {
    std::vector<std::string> flags = shared_module_flags();
    flags.push_back(tier.flags);
    flags.insert(flags.end(), compiler.flags.begin(), compiler.flags.end());
    write_manifest(module, flags, source_hash(recipe, source));
  }
  return compiled[key] = module;
}

fs::path adopt_module(const fs::path& prebuilt) {
  const std::string content = read_file(prebuilt);
  const std::string hash = hash_of(content);
  fs::path copy = created_cache_dir() / fmt::format("{}-{}.so", prebuilt.stem().string(), hash);
  if (!fs::exists(copy)) {
    write_manifest(copy, split(read_entries(manifest_beside(prebuilt))["flags"], " "), hash);
    replace_file(copy, content);
  }
  return copy;
}

const std::vector<Variant>& guest_variants(const fs::path& module, const Tier& tier) {
  static std::map<fs::path, std::vector<Variant>> loaded;
  if (!loaded.contains(module))
    loaded.emplace(module, load_module(module, tier, unusable_reason(tier)).variants);
  return loaded.at(module);
}

}  // namespace tb
