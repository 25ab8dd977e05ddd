#include "render/target_profiles.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "judge/targets.h"
#include "render/op_table.h"
#include "support/text.h"

namespace tb {
namespace {

// By our engine's steps or by a build's ops, the largest first.
std::string time_shares_text(const ArmResult& result) {
  constexpr double kLeastShare = 0.015;
  std::map<std::string, double> shares;
  for (const auto& [key, share] : result.profile) shares[key.step] += share;
  for (const OpShare& part : result.ops) shares[part_name(part)] += part.share;
  std::multimap<double, std::string, std::greater<>> largest;
  for (const auto& [name, share] : shares) {
    if (share >= kLeastShare) largest.emplace(share, name);
  }
  std::vector<std::string> parts;
  parts.reserve(largest.size());
  for (const auto& [share, name] : largest)
    parts.push_back(fmt::format("{} {:.0f}%", name, 100 * share));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string kernel_profile_text(const Run& run, const CellVerdict& cell) {
  const auto call = std::ranges::find_if(run.explanations, [&](const ExplainedCall& each) {
    return each.arms.size() == 1 && each.arms[0].id == cell.candidate &&
           each.tokens == tokens_to_explain(run, cell);
  });
  if (call == run.explanations.end()) return {};
  const ExplainedArm& arm = call->arms.front();
  std::string text =
      fmt::format("from L2, with {}, {:.0f} GMAC/s", counted(call->tokens, "token"), arm.gmac_s);
  if (const auto bound = arm.bounds.find(arm.limit); bound != arm.bounds.end()) {
    text += fmt::format(", and `{}` alone would take {:.0f}% of that time", arm.limit,
                        100 * bound->second / arm.cycles_per_32_weights);
  }
  return text;
}

}  // namespace

std::vector<std::string> target_profiles(const Run& run, const Verdicts& verdicts) {
  std::vector<std::string> lines;
  for (const TargetVerdict* target : targets_not_met(verdicts)) {
    const CellVerdict& cell = verdicts.cell_of(*target);
    std::vector parts = {time_shares_text(*cell.candidate_result), kernel_profile_text(run, cell)};
    std::erase(parts, "");
    if (parts.empty()) continue;
    lines.push_back(
        fmt::format("{}, {}: {}", cell.candidate, label(cell.workload), fmt::join(parts, "; ")));
  }
  return lines;
}

}  // namespace tb
