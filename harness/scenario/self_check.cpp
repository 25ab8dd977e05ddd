#include "scenario/self_check.h"

#include <algorithm>
#include <sstream>
#include "arms/arms.h"
#include "arms/parse.h"
#include "support/toml_table.h"
#include "variants/registry.h"

namespace tb {
namespace {

// Empty if the arm can run.
std::string obstacle_to(const ArmId& arm, const Format& format) {
  try {
    return choose_arm(arm, format).info.unavailable;
  } catch (const InputError& error) {
    return error.what();
  }
}

// `not_recompiled` is set by the first arm that cannot be compiled, after which none is tried.
toml::table with_candidates(toml::table claim, std::string& not_recompiled) {
  const ArmId typed = parse_arm(toml_text(claim.at("baseline")));
  const Format& format = parse_format(typed.format);
  const std::string id = choose_arm(typed, format).id();
  toml::array candidates{id, id + ":repacked"};
  if (not_recompiled.empty()) not_recompiled = obstacle_to(parse_arm(id + "+default"), format);
  if (not_recompiled.empty()) candidates.push_back(id + "+default");
  for (const int percent : {3, 5, 10})
    candidates.push_back(id + ":slower-" + std::to_string(percent));
  claim.insert_or_assign("baseline", id);
  claim.insert("candidate", candidates);
  return claim;
}

}  // namespace

SelfCheckPlan plan_self_check(const std::string& name, const std::vector<Level>& levels,
                              int percent) {
  const std::filesystem::path path = data_dir() / "scenarios/defaults/self-check.toml";
  toml::table scenario = parse_toml(read_file(path), path);
  std::map<std::pair<Level, std::string>, std::vector<toml::table>>
      workloads;  // by level and phase
  for (const toml::node& each : *scenario["claim"].as_array()) {
    const toml::table& claim = *each.as_table();
    const auto level = parse_enum<Level>(toml_text(claim.at("levels")), "level");
    if (levels.empty() || std::ranges::count(levels, level) > 0)
      workloads[{level, toml_text(claim.at("phases"))}].push_back(claim);
  }

  std::string not_recompiled;
  toml::array claims;
  for (auto& [level_and_phase, all] : workloads) {
    all.resize((all.size() * percent + 99) / 100);
    for (const toml::table& claim : all) claims.push_back(with_candidates(claim, not_recompiled));
  }
  scenario.insert_or_assign("claim", claims);
  std::ostringstream text;
  text << scenario;
  return {parse_scenario(text.str(), name + ".toml"), not_recompiled};
}

}  // namespace tb
