#include "judge/retirement.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace tb {
namespace {

bool clearly_slower(const Evidence& evidence, int cell, int arm, int other) {
  if (other == arm || evidence.failure(cell, other) != nullptr) return false;
  if (!failed_proof(evidence.run(), evidence.run().plan.cells[cell].arms[other].id).empty())
    return false;
  const std::vector<double> log_ratios = evidence.log_ratios(cell, arm, other);
  if (log_ratios.size() < kPassesToRetire) return false;
  if (std::ranges::min(log_ratios) > std::log(kClearlySlower)) return true;
  const std::optional<Ratio> ratio = ratio_over_passes(log_ratios);
  return log_ratios.size() > kPassesToRetire && ratio && ratio->low > 1;
}

}  // namespace

bool is_retired(const Evidence& evidence, int cell, int arm) {
  std::map<const Target*, std::set<int>> rivals;
  for (const auto& [claim, each, target] : evidence.uses(cell)) {
    if (each->candidate == arm || (each->baseline == arm && target == nullptr)) return false;
    if (target != nullptr) rivals[target].insert(each->baseline);
  }
  std::erase_if(rivals, [&](const auto& target) { return !target.second.contains(arm); });
  return !rivals.empty() && std::ranges::all_of(rivals, [&](const auto& target) {
    return std::ranges::any_of(
        target.second, [&](int other) { return clearly_slower(evidence, cell, arm, other); });
  });
}

}  // namespace tb
