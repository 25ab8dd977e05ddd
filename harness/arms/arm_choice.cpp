#include "arms/arm_choice.h"

#include <fmt/core.h>

#include <algorithm>

#include "arms/arm_text.h"
#include "arms/compiled_variants.h"
#include "arms/ggml_choice.h"
#include "support/error.h"
#include "support/name_text.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb {
namespace {

// False if there is no such suffix.
bool apply_suffix(std::string_view suffix, bool is_build, ArmChoice& choice) {
  if (is_build && same_name(suffix, "no-repack")) {
    choice.ggml_repacks = false;
    return true;
  }
  if (!is_build && same_name(suffix, "by-token")) {
    choice.grouping = Grouping::kTokenByToken;
    return true;
  }
  if (!is_build && same_name(suffix, "repacked")) return choice.repacked = true;
  choice.slower_percent = planted_slowdown(":" + std::string(suffix));
  return choice.slower_percent > 0;
}

ArmChoice with_suffixes(ArmChoice choice, const ArmText& arm) {
  const bool is_build = arm.kind == ArmText::Kind::kGgml;
  for (const std::string& suffix : arm.suffixes) {
    if (!apply_suffix(suffix, is_build, choice)) {
      throw InputError(fmt::format("unknown arm '{}': only {} or 'slower-N' may follow a colon",
                                   arm.text(),
                                   is_build ? "'no-repack'" : "'by-token', 'repacked'"));
    }
  }
  return choice;
}

// "q8_0/r4@avx2", as the registry reads it.
std::string registry_name(const ArmText& arm) {
  return ArmText{.kernel = arm.kernel, .tier = arm.tier}.variant_text();
}

// A module's flags, and the reason why it does not load, may quote paths.
Variant with_utf8_texts(Variant variant) {
  variant.flags = utf8_text(variant.flags);
  variant.unavailable = utf8_text(variant.unavailable);
  return variant;
}

ArmChoice compiled_choice(const Variant& variant) {
  ArmChoice choice{.variant = with_utf8_texts(variant)};
  if (variant.kernel != nullptr) choice.files[variant.id] = variant.module_path;
  return choice;
}

ArmChoice variant_choice(const ArmText& arm, const Format& format, const ArmContext& context) {
  check_compiler(arm, context);
  const Variant own = resolve_variant(registry_name(arm), format);
  if (arm.compiler.empty()) return {.variant = own};
  return compiled_choice(recompiled_variant(own, arm, context));
}

std::vector<ArmChoice> file_choices(const ArmText& arm, const Format& format,
                                    const ArmContext& context) {
  std::vector<ArmChoice> choices;
  for (const Variant& variant : file_variants(arm, context)) {
    if (variant.format != nullptr && variant.format != &format) continue;
    ArmChoice& choice = choices.emplace_back(compiled_choice(variant));
    if (variant.format != nullptr) continue;
    choice.format_unknown = true;
    choice.variant.format = &format;
    choice.variant.activations = find_format(format.usual_activations);
  }
  if (choices.empty())
    throw InputError(fmt::format("{}: holds no {} kernel", arm.text(), format.name));
  return choices;
}

std::vector<ArmChoice> choices_by_kind(const ArmText& arm, const Format& format,
                                       const ArmContext& context) {
  if (arm.kind == ArmText::Kind::kFile) return file_choices(arm, format, context);
  if (arm.kind == ArmText::Kind::kGgml) return ggml_choices(arm, format, context);
  return {variant_choice(arm, format, context)};
}

ArmChoice reopen_by_kind(const ArmText& id, const Format& format, const FilePaths& files) {
  if (id.kind == ArmText::Kind::kGgml) return reopen_ggml_arm(id, format, files);
  if (id.kind == ArmText::Kind::kVariant && id.compiler.empty())
    return variant_choice(id, format, {});
  const auto module = files.find(id.variant_text());
  if (module == files.end())
    throw InputError(id.variant_text() + ": the run no longer says where its module is");
  return compiled_choice(reopen_variant(id, format, module->second));
}

std::filesystem::path located(const ArmText& arm, const ArmContext& context) {
  return arm.kind == ArmText::Kind::kGgml ? context.locate_folder(arm.path)
                                          : context.locate(arm.path);
}

}  // namespace

std::string ArmChoice::id() const {
  std::string text = variant.id;
  if (grouping == Grouping::kTokenByToken) text += ":by-token";
  if (!ggml_repacks) text += ":no-repack";
  if (repacked) text += ":repacked";
  if (slower_percent > 0) text += fmt::format("{}{}", kSlowerSuffix, slower_percent);
  return text;
}

const Format* named_format(std::string_view arm, const ArmContext& context) {
  const ArmText text = parse_arm_text(arm);
  if (text.kind != ArmText::Kind::kFile) return format_of_arm(registry_name(text));
  const std::vector<Variant> variants = file_variants(text, context);
  const Format* first = variants.front().format;
  return std::ranges::count(variants, first, &Variant::format) == std::ssize(variants) ? first
                                                                                       : nullptr;
}

std::vector<ArmChoice> choose_arms(std::string_view arm, const Format& format,
                                   const ArmContext& context) {
  const ArmText text = parse_arm_text(arm);
  with_suffixes({}, text);  // a bad one is refused before anything else is looked up
  std::vector<ArmChoice> choices = choices_by_kind(text, format, context);
  for (ArmChoice& choice : choices) choice = with_suffixes(std::move(choice), text);
  return choices;
}

ArmChoice choose_arm(std::string_view arm, const Format& format, const ArmContext& context) {
  const std::vector<ArmChoice> choices = choose_arms(arm, format, context);
  if (choices.size() == 1) return choices.front();
  std::string ids;
  for (const ArmChoice& choice : choices) ids += (ids.empty() ? "" : ", ") + choice.id();
  throw InputError(fmt::format("{}: one arm is needed here; choose from {}", arm, ids));
}

ArmChoice reopen_arm(std::string_view id, const Format& format, const FilePaths& files) {
  const ArmText text = parse_arm_text(id);
  return with_suffixes(reopen_by_kind(text, format, files), text);
}

std::vector<Variant> variants_of_arm(std::string_view arm, const ArmContext& context) {
  const ArmText text = parse_arm_text(arm);
  with_suffixes({}, text);  // they change how a variant is called, not what is proved
  if (text.kind == ArmText::Kind::kFile) {
    std::vector<Variant> variants = file_variants(text, context);
    std::ranges::transform(variants, variants.begin(), with_utf8_texts);
    return variants;
  }
  check_compiler(text, context);
  std::vector<Variant> variants = matching_variants(registry_name(text));
  if (text.compiler.empty()) return variants;
  for (Variant& variant : variants) variant = recompiled_variant(variant, text, context);
  return variants;
}

bool is_ggml_arm(std::string_view arm) { return parse_arm_text(arm).kind == ArmText::Kind::kGgml; }

void note_path(std::string_view arm, ArmContext& context) {
  const ArmText text = parse_arm_text(arm);
  if (!text.path.empty()) context.paths.push_back(located(text, context));
}

std::string recorded_arm(std::string_view arm, const ArmContext& context) {
  ArmText text = parse_arm_text(arm);
  if (!text.path.starts_with('/')) return std::string(arm);
  text.path = short_name(located(text, context), context.paths);
  return text.text();
}

}  // namespace tb
