// Compilers word their errors differently, so each remedy is tried, and its errors are counted.
#include "variants/compile_advice.h"

#include <fmt/format.h>

#include <regex>

#include "formats/catalogue.h"
#include "support/text.h"
#include "variants/tier_modules.h"

namespace tb {
namespace {

std::string about_unknown_format(const std::vector<std::string>& errors) {
  const std::regex constant(R"(tb_format_(\w+?)_(elements|bytes|name|activations)\b)");
  for (const std::string& error : errors) {
    std::smatch found;
    if (!std::regex_search(error, found, constant)) continue;
    std::vector<std::string> known;
    for (const Format& format : all_formats()) {
      if (!format.usual_activations.empty() && format.name != found.str(1))
        known.emplace_back(format.name);
    }
    return fmt::format(
        "TB_VEC_DOT knows no format '{0}'. For a fork's own type, write TB_FORMAT({0}, ELEMENTS, "
        "BYTES, ACTIVATIONS) above it; otherwise, {1}",
        found.str(1), suggestion(found.str(1), known));
  }
  return {};
}

}  // namespace

std::string compile_advice(const LibraryRecipe& recipe, const Tier& tier) {
  const std::filesystem::path& source = recipe.sources.front();
  const bool is_c = source.extension() == ".c";
  const std::vector<std::string> errors = errors_of(recipe, is_c);
  if (std::string advice = about_unknown_format(errors); !advice.empty()) return advice;

  LibraryRecipe with_names = recipe;
  with_names.first_source_flags.insert(with_names.first_source_flags.end(),
                                       {"-include", "tierbench/ggml_names.h"});
  const size_t named_errors = errors_of(with_names, is_c).size();
  const bool lacks_names = named_errors < errors.size();
  std::string advice =
      lacks_names ? "it uses ggml's names, so begin it with #include <tierbench/ggml_names.h>" : "";
  if (!is_c && errors_of(lacks_names ? with_names : recipe, true).size() <
                   std::min(named_errors, errors.size())) {
    advice += fmt::format("{}it is C, as ggml's kernels are, so rename it to {}.c",
                          lacks_names ? "; and " : "", source.stem().string());
  }
  if (!advice.empty()) return advice;

  const Tier& highest = *tiers_by_preference().front();
  LibraryRecipe with_all = recipe;
  std::ranges::move(split(highest.flags, " "), std::back_inserter(with_all.first_source_flags));
  if (errors.empty() || !errors_of(with_all, is_c).empty()) return {};
  return fmt::format("it needs instructions that {} lacks, so name a tier, as in file:{}@{}",
                     tier.name, source.filename().string(), highest.name);
}

}  // namespace tb
