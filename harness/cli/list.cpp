#include <fmt/format.h>
#include <fmt/ranges.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "cli/commands.h"
#include "scenario/scenario.h"
#include "support/files.h"
#include "support/json.h"
#include "support/name_text.h"
#include "support/toml_table.h"
#include "variants/module_build.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

using NamedTexts = std::vector<std::pair<std::string, std::string>>;

// Each with its description.
NamedTexts listed_scenarios() {
  NamedTexts scenarios;
  for (const std::filesystem::path& path : shipped_scenarios())
    scenarios.emplace_back(name_as_text(path.stem().string()),
                           parse_toml(read_file(path), path)["description"].value_or(""));
  return scenarios;
}

// The host's tiers that cannot run here, each with the reason.
NamedTexts unusable_tiers() {
  NamedTexts tiers;
  for (const Tier& tier : all_tiers()) {
    if (tier.architecture != host_cpu().architecture) continue;
    if (std::string reason = unusable_reason(tier); !reason.empty()) {
      tiers.emplace_back(tier.name, std::move(reason));
    }
  }
  return tiers;
}

std::vector<std::string> unbuilt_tiers() {
  std::vector<std::string> names;
  for (const Tier& tier : all_tiers()) {
    if (awaits_build(tier)) names.push_back(tier.name);
  }
  return names;
}

bool is_best(const Variant& variant) {
  return variant.kernel != nullptr && best_variant(*variant.format).id == variant.id;
}

void print_list_json() {
  Json list = {{"variants", Json::array()},
               {"unusable_tiers", Json::object()},
               {"unbuilt_tiers", unbuilt_tiers()},
               {"scenarios", Json::array()}};
  for (const Variant& variant : built_variants()) {
    list["variants"].push_back({{"id", variant.id},
                                {"format", variant.format->name},
                                {"kernel", variant.name},
                                {"tier", variant.tier->name},
                                {"activations", variant.activations->name},
                                {"exactness", to_string(variant.exactness)},
                                {"layout", variant.layout},
                                {"summary", variant.summary},
                                {"usable", variant.kernel != nullptr},
                                {"reason", variant.unavailable},
                                {"best", is_best(variant)}});
  }
  for (const auto& [name, reason] : unusable_tiers()) list["unusable_tiers"][name] = reason;
  for (const auto& [name, description] : listed_scenarios()) {
    list["scenarios"].push_back({{"name", name}, {"description", description}});
  }
  fmt::print("{}\n", list.dump(2));
}

// One entry for each run of variants that differ only in their tier.
void print_kernels() {
  fmt::print(
      "Kernels and their tiers (* is what `best` picks here; a tier in brackets cannot run)");
  std::string previous;
  for (const Variant& variant : built_variants()) {
    const std::string heading =
        fmt::format("{:<22} {:<12} {}", fmt::format("{}/{}", variant.format->name, variant.name),
                    to_string(variant.exactness), variant.summary);
    if (heading != previous) fmt::print("\n  {}\n  {:<22}", heading, "");
    previous = heading;
    const std::string& tier = variant.tier->name;
    fmt::print(" {}{}", variant.kernel != nullptr ? tier : "[" + tier + "]",
               is_best(variant) ? "*" : "");
  }
  fmt::print("\n");
}

void print_list() {
  const NamedTexts scenarios = listed_scenarios();
  const NamedTexts tiers = unusable_tiers();
  print_kernels();
  if (const auto unbuilt = unbuilt_tiers(); !unbuilt.empty()) {
    fmt::print("\nNot listed, because they are built on first use or by `cmake --build`\n  {}\n",
               fmt::join(unbuilt, " "));
  }
  if (!tiers.empty()) fmt::print("\nTiers that cannot run here\n");
  for (const auto& [name, reason] : tiers) fmt::print("  {:<22} {}\n", name, reason);
  fmt::print("\nScenarios\n");
  for (const auto& [name, description] : scenarios) fmt::print("  {:<22} {}\n", name, description);
}

Action define_list(CLI::App& app) {
  auto as_json = std::make_shared<bool>(false);
  app.add_flag("--json", *as_json, "Print JSON");
  return [as_json] {
    *as_json ? print_list_json() : print_list();
    return 0;
  };
}

const Registration kListCommand({"list", "List the variants and the scenarios", 20, define_list});

}  // namespace
}  // namespace tb::cli
