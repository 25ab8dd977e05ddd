#include "variants/registry.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>
#include <mutex>
#include <tuple>

#include "support/files.h"
#include "variants/module_build.h"
#include "variants/tier_modules.h"

namespace tb {
namespace {

std::filesystem::path module_file(const Tier& tier, std::string_view kind = "") {
  return module_dir() / fmt::format("{}{}.so", tier.name, kind);
}

const Module& load_once(const std::string& key, const std::function<Module()>& load) {
  static std::mutex mutex;
  static std::map<std::string, Module> loaded;
  const std::scoped_lock lock(mutex);
  const auto found = loaded.find(key);
  return found != loaded.end() ? found->second : loaded.emplace(key, load()).first->second;
}

bool is_host_tier(const Tier& tier) { return tier.architecture == host_cpu().architecture; }

const Module& emulation_of(const Tier& tier) {
  return load_once("emulated " + tier.architecture + tier.name, [&] {
    // Emulated modules are compiled with the flags of this tier.
    const Tier& base = *find_tier(tier.architecture == "x86_64" ? "avx2" : "neon");
    const std::filesystem::path path = module_file(tier, ".emulated");
    if (!missing_for(base, host_cpu()).empty() || !std::filesystem::exists(path)) return Module{};
    Module module = open_module(path, tier);
    for (Variant& variant : module.variants) variant.emulated = true;
    return module;
  });
}

std::string partial_name(const Tier& tier, std::string_view folder) {
  return fmt::format("{}.{}-only", tier.name, folder);
}

std::filesystem::path file_with(const Tier& tier, std::string_view folder) {
  return awaits_build(tier) ? module_dir() / (partial_name(tier, folder) + ".so")
                            : module_file(tier);
}

// What one folder of kernels/ holds for a tier that this CPU can run.
const Module& partial_module(const Tier& tier, std::string_view folder) {
  const std::string name = partial_name(tier, folder);
  build_module(name);
  return load_once(name, [&] {
    return load_module(module_dir() / (name + ".so"), tier, unusable_reason(tier));
  });
}

const tb_module& contents_with(const Tier& tier, std::string_view folder) {
  return *(awaits_build(tier) ? partial_module(tier, folder) : built_module(tier)).contents;
}

// The one whose code all arms share.
const Tier& shared_tier() {
  for (const Tier* tier : tiers_by_preference()) {
    if (!tier->is_partial && unusable_reason(*tier).empty()) return *tier;
  }
  throw std::runtime_error("no usable module in " + module_dir().string());
}

std::optional<Variant> same_variant_in(const Module& module, const Variant& variant) {
  const auto found = std::ranges::find_if(module.variants, [&](const Variant& other) {
    return other.format == variant.format && other.name == variant.name;
  });
  if (found == module.variants.end()) return std::nullopt;
  return *found;
}

}  // namespace

std::vector<const Tier*> tiers_by_preference() {
  std::vector<const Tier*> tiers;
  for (const Tier& tier : all_tiers()) {
    if (is_host_tier(tier)) tiers.insert(tiers.begin(), &tier);
  }
  return tiers;
}

const Module& built_module(const Tier& tier) {
  static const Module none;
  if (missing_for(tier, host_cpu()).empty()) build_module(tier.name);
  const std::filesystem::path path = module_file(tier);
  if (!is_host_tier(tier) || !std::filesystem::exists(path)) return none;
  return load_once(tier.name, [&] { return load_module(path, tier, unusable_reason(tier)); });
}

const Module& module_with(const Tier& tier, const Format& format) {
  if (!awaits_build(tier) || !missing_for(tier, host_cpu()).empty()) return built_module(tier);
  // Beyond this many formats, building the whole tier is quicker than building them one by one.
  constexpr int kMostAlone = 4;
  const auto others = std::ranges::count_if(all_formats(), [&](const Format& other) {
    return &other != &format && std::filesystem::exists(file_with(tier, other.name));
  });
  return others < kMostAlone ? partial_module(tier, format.name) : built_module(tier);
}

std::vector<Variant> variants_of_tiers(const std::function<bool(const Tier&)>& wanted) {
  std::vector<Variant> variants;
  for (const Tier& tier : all_tiers()) {
    if (wanted(tier)) std::ranges::copy(built_module(tier).variants, std::back_inserter(variants));
  }
  std::ranges::sort(variants, {}, [](const Variant& variant) {
    return std::tie(variant.format, variant.name, variant.tier);
  });
  return variants;
}

const std::vector<Variant>& all_variants() {
  static const std::vector<Variant> variants = variants_of_tiers([](const Tier&) { return true; });
  return variants;
}

std::vector<Variant> built_variants(const Format* format) {
  if (format != nullptr && awaits_build(shared_tier()))
    return module_with(shared_tier(), *format).variants;
  built_module(shared_tier());
  return variants_of_tiers(std::not_fn(awaits_build));
}

Variant second_copy(const Variant& variant) {
  if (variant.kernel == nullptr) return variant;
  const Module& copy = load_once("copy " + variant.module_path, [&] {
    return open_module_copy(variant.module_path, *variant.tier);
  });
  const std::optional<Variant> twin = same_variant_in(copy, variant);
  if (!twin) throw std::runtime_error(variant.module_path + " changed while it was in use");
  Variant result = variant;
  result.kernel = twin->kernel;
  result.module = twin->module;
  return result;
}

std::optional<Variant> emulated_variant(const Variant& variant) {
  // A user's kernel, or another compiler's, may have the name of one of ours but not its id.
  const std::optional<Variant> twin = same_variant_in(emulation_of(*variant.tier), variant);
  return twin && twin->id == variant.id ? twin : std::nullopt;
}

const tb_module* tier_module(const Tier& tier) {
  return unusable_reason(tier).empty() ? built_module(tier).contents : nullptr;
}

const tb_module* roof_module(const Tier& tier) {
  return unusable_reason(tier).empty() ? &contents_with(tier, "roofs") : nullptr;
}

void build_shared_modules() {
  best_module();
  for (const Tier& tier : all_tiers()) roof_module(tier);
}

const tb_module& best_module() { return contents_with(shared_tier(), "shared"); }

AttentionVariant best_attention(const Tier* highest) {
  for (const Tier* tier : tiers_by_preference()) {
    if (highest != nullptr && tier > highest) continue;
    if (const auto attention = attention_of(*tier, false)) return *attention;
  }
  throw std::runtime_error("no usable module in " + module_dir().string());
}

std::optional<AttentionVariant> attention_of(const Tier& tier, bool may_emulate) {
  if (tier.is_partial || !is_host_tier(tier)) return {};
  if (unusable_reason(tier).empty())
    return AttentionVariant{&tier, &contents_with(tier, "shared"), file_with(tier, "shared")};
  const tb_module* emulated = may_emulate ? emulation_of(tier).contents : nullptr;
  return emulated != nullptr ? std::optional(AttentionVariant{&tier, emulated}) : std::nullopt;
}

QuantizerPlace place_of_best_quantizer(const Format& activations) {
  const Tier& tier = shared_tier();
  const tb_module& module = best_module();
  for (size_t i = 0; i < module.quantizer_count; ++i) {
    if (activations.name == module.quantizers[i]->format)
      return {&tier, file_with(tier, "shared"), i};
  }
  return {};
}

const tb_quantizer& best_quantizer(const Format& activations) {
  if (const QuantizerPlace place = place_of_best_quantizer(activations); place.tier != nullptr)
    return *best_module().quantizers[place.index];
  static std::map<const Format*, tb_quantizer> references;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the names are string literals
  return references[&activations] = {activations.name.data(), activations.quantize};
}

}  // namespace tb
