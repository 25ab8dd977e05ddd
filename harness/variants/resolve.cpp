// From an arm's id to the variant that it means.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "variants/best_choice.h"
#include "variants/module_build.h"
#include "variants/registry.h"
#include "variants/tier_modules.h"

namespace tb {
namespace {

// Null stands for any format, or any tier.
struct WantedVariant {
  std::string typed;
  const Format* format = nullptr;
  std::string kernel;
  const Tier* tier = nullptr;
};

void add_once(std::vector<std::string>& names, std::string_view name) {
  if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
}

WantedVariant look_up(const ArmId& id) {
  const std::string text = id.text();
  return {text, format_of_arm(id), lower_case(id.kernel),
          id.tier.empty() ? nullptr : &tier_named(id.tier, text)};
}

bool fits(const Variant& variant, const WantedVariant& arm) {
  return (arm.format == nullptr || variant.format == arm.format) && variant.name == arm.kernel;
}

// A tier that awaits its build counts if this CPU can run it, since it is then built on demand.
bool has_variants(const Tier& tier) {
  if (awaits_build(tier)) return missing_for(tier, host_cpu()).empty();
  return !built_module(tier).variants.empty();
}

// False spares building a tier only to find that it lacks the kernel.
bool may_hold(const Tier& tier, const WantedVariant& arm) {
  return !awaits_build(tier) || std::ranges::any_of(all_formats(), [&](const Format& format) {
    const bool wanted = arm.format != nullptr ? arm.format == &format : format.has_kernels();
    return wanted && is_in_sources(format.name, arm.kernel, &tier);
  });
}

// The variant of one tier that the arm's format and kernel name; null if there is none.
const Variant* pick_in(const Tier& tier, const WantedVariant& arm) {
  if (!may_hold(tier, arm)) return nullptr;
  const Variant* best = nullptr;
  for (const Variant& variant : module_with(tier, *arm.format).variants) {
    if (fits(variant, arm)) return &variant;
    const bool dispatched = variant.format == arm.format && variant.exactness != TB_REQUANTIZED;
    if (dispatched && variant.priority > (best != nullptr ? best->priority : 0)) best = &variant;
  }
  return arm.kernel == "best" ? best : nullptr;
}

using TierFilter = std::function<bool(const Tier&)>;

// What has been measured to be faster here than the variant that the priorities pick; null if
// nothing has.
const Variant* measured_best(const Variant& declared, const TierFilter& allowed) {
  const BestChoices& choices = best_choices(host_cpu().name, host_cpu().microarchitecture);
  const auto choice = choices.find(declared.id);
  const Tier* tier = choice != choices.end() ? find_tier(choice->second.tier) : nullptr;
  if (tier == nullptr || (allowed && !allowed(*tier))) return nullptr;
  const Variant* chosen =
      pick_in(*tier, {.format = declared.format, .kernel = choice->second.kernel});
  const bool holds = chosen != nullptr && chosen->exactness != TB_REQUANTIZED &&
                     (chosen->kernel != nullptr || declared.kernel == nullptr) &&
                     still_holds(choice->second, declared.source_hash, chosen->source_hash);
  return holds ? chosen : nullptr;
}

// As `pick_in`, from the most preferred tier that has one, among those that are `allowed`.
const Variant* pick_highest(const WantedVariant& arm, const TierFilter& allowed = nullptr) {
  for (const Tier* tier : tiers_by_preference()) {
    if (allowed && !allowed(*tier)) continue;
    const Variant* variant = pick_in(*tier, arm);
    if (variant == nullptr) continue;
    const Variant* measured = arm.kernel == "best" ? measured_best(*variant, allowed) : nullptr;
    return measured != nullptr ? measured : variant;
  }
  return nullptr;
}

bool is_usable(const Tier& tier) { return unusable_reason(tier).empty(); }

const Variant* pick(const WantedVariant& arm) {
  if (arm.tier == nullptr) {
    const Variant* usable = pick_highest(arm, is_usable);
    return usable != nullptr ? usable : pick_highest(arm);
  }
  if (!has_variants(*arm.tier)) return nullptr;
  if (arm.kernel != "best") return pick_in(*arm.tier, arm);
  // `best@tier` is what dispatch would pick on a CPU that has that tier and nothing beyond it.
  const Cpu cpu{.architecture = arm.tier->architecture,
                .features = {arm.tier->features.begin(), arm.tier->features.end()}};
  return pick_highest(
      arm, [&](const Tier& tier) { return &tier <= arm.tier && missing_for(tier, cpu).empty(); });
}

[[noreturn]] void refuse_missing_variant(const WantedVariant& arm) {
  std::vector<std::string> kernels = {"best"};
  std::vector<std::string> tiers;
  for (const Variant& variant : built_variants(arm.format)) {
    if (arm.format == nullptr || variant.format == arm.format) add_once(kernels, variant.name);
    if (fits(variant, arm)) add_once(tiers, variant.tier->name);
  }
  for (const Tier& tier : all_tiers()) {
    if (awaits_build(tier) && may_hold(tier, arm)) add_once(tiers, tier.name);
  }
  const std::string of = arm.format != nullptr ? fmt::format("{} ", arm.format->name) : "";
  if (tiers.empty()) {
    throw InputError(fmt::format("{}: unknown {}kernel '{}'; {}", arm.typed, of, arm.kernel,
                                 suggestion(arm.kernel, kernels)));
  }
  throw InputError(fmt::format("{}: the {}kernel '{}' is not written for {}, but for {}", arm.typed,
                               of, arm.kernel, arm.tier->name, fmt::join(tiers, ", ")));
}

// Stands for a variant that no module of this build holds, but another build may.
Variant absent_variant(WantedVariant arm) {
  // Without a tier: the highest that may have the kernel, but is unbuilt as this CPU cannot run it.
  for (const Tier* tier : tiers_by_preference()) {
    if (arm.tier == nullptr && awaits_build(*tier) && may_hold(*tier, arm)) arm.tier = tier;
  }
  const bool built_here = pick_highest(arm) != nullptr;
  const bool known =
      built_here || arm.kernel == "best" || is_in_sources(arm.format->name, arm.kernel);
  const bool tier_is_built = arm.tier != nullptr && has_variants(*arm.tier);
  if (!known || (built_here && tier_is_built)) refuse_missing_variant(arm);

  const std::string problem = arm.tier != nullptr ? unusable_reason(*arm.tier) : "";
  return {
      .id = fmt::format("{}/{}{}", arm.format->name, arm.kernel,
                        arm.tier != nullptr ? "@" + arm.tier->name : ""),
      .name = arm.kernel,
      .format = arm.format,
      .activations = find_format(arm.format->usual_activations),
      .tier = arm.tier != nullptr ? arm.tier : find_tier("scalar"),
      .layout = "plain",
      .unavailable = problem.empty() ? "no module of this build holds it" : problem,
  };
}

}  // namespace

const Format& parse_format(std::string_view name) {
  std::vector<std::string> known;
  for (const Format& format : all_formats()) {
    if (format.can_be_judged()) known.emplace_back(format.name);
    if (!same_name(format.name, name)) continue;
    if (format.can_be_judged()) return format;
    if (!format.usual_activations.empty()) throw InputError(only_a_build_knows(format.name));
  }
  throw InputError(fmt::format("unknown format '{}'; {}", name, suggestion(name, known)));
}

const Format* format_of_arm(const ArmId& id) {
  if (id.format.empty()) return nullptr;
  return at_place(id.text(), [&] { return &parse_format(id.format); });
}

const Variant& best_variant(const Format& format) {
  if (const Variant* best = pick_highest({.format = &format, .kernel = "best"}, is_usable))
    return *best;
  throw std::runtime_error(
      fmt::format("no usable module in {} has a {} kernel", module_dir().string(), format.name));
}

std::optional<Variant> best_variant_if_any(const Format& format) {
  return format.has_kernels() ? std::optional(best_variant(format)) : std::nullopt;
}

Variant resolve_variant(const ArmId& id, const Format& format) {
  if (!format.has_kernels())
    throw InputError(
        fmt::format("{}: tierbench has no kernel of its own for {}", id.text(), format.name));
  WantedVariant name = look_up(id);
  if (name.format != nullptr && name.format != &format) {
    throw InputError(fmt::format("{}: a {} kernel is needed here", name.typed, format.name));
  }
  name.format = &format;
  const Variant* variant = pick(name);
  return variant != nullptr ? *variant : absent_variant(name);
}

std::vector<Variant> matching_variants(const ArmId& id) {
  const WantedVariant name = look_up(id);
  std::vector<Variant> matches = variants_of_tiers([&](const Tier& tier) {
    return (name.tier == nullptr || name.tier == &tier) && name.kernel != "best" &&
           may_hold(tier, name);
  });
  std::erase_if(matches, [&](const Variant& variant) { return !fits(variant, name); });
  if (!matches.empty()) return matches;
  for (const Format& format : all_formats()) {
    const bool wanted = name.format != nullptr ? name.format == &format : format.has_kernels();
    if (wanted && (name.kernel == "best" || is_in_sources(format.name, name.kernel))) {
      matches.push_back(resolve_variant(id, format));
    }
  }
  if (matches.empty()) refuse_missing_variant(name);
  return matches;
}

}  // namespace tb
