#include "campaign/rivals.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "arms/ggml_choice.h"
#include "ggml/build.h"

namespace tb {
namespace {

std::vector<std::string> peers_named(std::span<const Scenario> scenarios) {
  std::set<std::string> names;
  for (const Scenario& scenario : scenarios) {
    for (const ClaimSpec& claim : scenario.claims) {
      for (const std::vector<std::string>& arms : {claim.baselines(), claim.candidates}) {
        for (const std::string& arm : arms) names.insert(peer_name(parse_arm_text(arm)));
      }
    }
  }
  names.erase("");
  return {names.begin(), names.end()};
}

// Whether the build has another layout for any matrix of the claim's cells.
bool may_repack(const ArmChoice& arm, const ClaimSpec& claim) {
  std::vector<const Format*> formats = {arm.variant.format};
  if (std::ranges::count(claim.levels, Level::kModel) > 0) {
    const ModelAxes& model = claim.model;
    const auto is_file = [](const std::string& name) { return !find_shape(name); };
    if (std::ranges::any_of(model.names, is_file)) return true;
    formats.push_back(find_format(model.rest_format));
    for (const auto& [name, share] : model.expert_formats) formats.push_back(find_format(name));
  }
  return std::ranges::any_of(
      formats, [&](const Format* format) { return arm.ggml->repacked.contains(format); });
}

bool is_needless_mode(ArmChoice arm, const std::set<std::string>& ids, const ClaimSpec& claim) {
  if (arm.ggml == nullptr || arm.ggml_repacks || may_repack(arm, claim)) return false;
  arm.ggml_repacks = true;
  return ids.contains(arm.id());
}

}  // namespace

void give_peers(std::span<Scenario> scenarios, const Overrides& overrides) {
  const std::vector<std::string> named = peers_named(scenarios);
  for (const auto& [name, folder] : overrides.peers) {
    if (std::ranges::count(named, name) > 0) continue;
    throw InputError(fmt::format("--peer {0}: no arm is ggml:{{{0}}}{1}", name,
                                 named.empty() ? "" : "; " + suggestion(name, named)));
  }
  if (!named.empty() && overrides.peers.empty()) {
    std::string flags;
    for (const std::string& name : named) flags += fmt::format(" --peer {}=DIR", name);
    throw InputError("the arms name builds of ggml; give at least one of" + flags);
  }
  for (Scenario& scenario : scenarios) scenario.arms.peers = overrides.peers;
}

bool build_lacks_format(const ArmChoice& arm) {
  return arm.ggml != nullptr && arm.ggml->unavailable.empty() && !arm.runnable();
}

std::vector<ArmChoice> choose_rivals(const ClaimSpec& claim, const Format& format,
                                     const ArmContext& context) {
  std::vector<ArmChoice> rivals;
  std::set<std::string> ids;
  for (const std::string& typed : claim.baselines()) {
    const Format* named = named_format(typed, context);
    if (named != nullptr && named != &format && !is_ggml_arm(typed)) {
      throw InputError(
          fmt::format("{} is not of {}, and only a ggml build may be a rival in another format",
                      typed, format.name));
    }
    for (ArmChoice& rival : choose_arms(typed, named != nullptr ? *named : format, context)) {
      if (ids.insert(rival.id()).second) rivals.push_back(std::move(rival));
    }
  }
  std::erase_if(rivals, [&](const ArmChoice& arm) { return is_needless_mode(arm, ids, claim); });
  if (!std::ranges::all_of(rivals, build_lacks_format)) std::erase_if(rivals, build_lacks_format);
  return rivals;
}

}  // namespace tb
