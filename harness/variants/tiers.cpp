#include "variants/tiers.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "support/error.h"
#include "support/files.h"
#include "support/text.h"
#include "variants/module_build.h"

namespace tb {
namespace {

std::vector<std::string> tiers_that_can_be_disabled() {
  std::vector<std::string> names;
  for (const Tier& tier : all_tiers()) {
    if (tier.architecture == host_cpu().architecture && tier.name != "scalar") {
      names.push_back(tier.name);
    }
  }
  return names;
}

bool disabled_by_user(const Tier& tier) {
  bool disabled = false;
  for (const std::string& typed : split(environment("TIERBENCH_DISABLE"), ", ")) {
    const Tier* named = find_tier(typed);
    if (named == nullptr) {
      throw InputError(fmt::format("TIERBENCH_DISABLE: unknown tier '{}'; {}", typed,
                                   suggestion(typed, tiers_that_can_be_disabled())));
    }
    if (named->name == "scalar") {
      throw InputError("TIERBENCH_DISABLE: 'scalar' cannot be disabled; all else falls back on it");
    }
    disabled = disabled || named->name == tier.name;
  }
  return disabled;
}

std::string unbuilt_reason(const Tier& tier) {
  if (std::filesystem::exists(module_dir() / (tier.name + ".so")) || awaits_build(tier)) return {};
  const std::filesystem::path note = module_dir() / (tier.name + ".unbuilt");
  std::string reason = std::filesystem::exists(note) ? std::string(trim(read_file(note))) : "";
  return reason.empty() ? fmt::format("its module {}.so was not built", tier.name) : reason;
}

}  // namespace

const Tier* find_tier(std::string_view name) {
  const Tier* found = nullptr;
  for (const Tier& tier : all_tiers()) {
    if (!same_name(tier.name, name)) continue;
    if (found == nullptr || tier.architecture == host_cpu().architecture) found = &tier;
  }
  return found;
}

const Tier& tier_named(std::string_view name, std::string_view arm) {
  if (const Tier* tier = find_tier(name)) return *tier;
  std::vector<std::string> known;
  for (const Tier& tier : all_tiers()) {
    if (std::ranges::count(known, tier.name) == 0) known.push_back(tier.name);
  }
  throw InputError(fmt::format("{}: unknown tier '{}'; {}", arm, name, suggestion(name, known)));
}

std::string missing_for(const Tier& tier, const Cpu& cpu) {
  if (tier.architecture != cpu.architecture) {
    return fmt::format("this CPU is {}, and the tier is for {}", cpu.architecture,
                       tier.architecture);
  }
  std::vector<std::string> lacking;
  std::vector<std::string> disabled;
  for (const std::string& feature : tier.features) {
    if (cpu.features.contains(feature)) continue;
    (cpu.disabled.contains(feature) ? disabled : lacking).push_back(feature);
  }
  if (!lacking.empty()) return fmt::format("this CPU lacks {}", fmt::join(lacking, ", "));
  if (!disabled.empty()) return fmt::format("the OS has disabled {}", fmt::join(disabled, ", "));
  return {};
}

std::string unusable_reason(const Tier& tier) {
  // First, so that a mistake in the variable is reported whichever tier is asked about.
  const bool disabled = disabled_by_user(tier);
  std::string missing = missing_for(tier, host_cpu());
  if (!missing.empty()) return missing;
  return disabled ? "disabled by TIERBENCH_DISABLE" : unbuilt_reason(tier);
}

std::vector<std::string> disabled_tiers() {
  std::vector<std::string> names;
  for (const Tier& tier : all_tiers()) {
    if (disabled_by_user(tier) && missing_for(tier, host_cpu()).empty()) names.push_back(tier.name);
  }
  return names;
}

}  // namespace tb
