#include "results/retirement.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

namespace tb {
namespace {

bool clearly_slower(const Evidence& evidence, int cell, int seat, int other) {
  if (other == seat || evidence.failure(cell, other) != nullptr) return false;
  const std::vector<double> log_ratios = evidence.log_ratios(cell, seat, other);
  if (log_ratios.size() < kPassesToRetire) return false;
  if (std::ranges::min(log_ratios) > std::log(kClearlySlower)) return true;
  const std::optional<Ratio> ratio = ratio_over_passes(log_ratios);
  return log_ratios.size() > kPassesToRetire && ratio && ratio->low > 1;
}

}  // namespace

bool is_retired(const Evidence& evidence, int cell, int seat) {
  std::map<int, std::set<int>> rivals;  // by target
  for (const auto& [claim, each] : evidence.uses(cell)) {
    if (each->candidate == seat || (each->baseline == seat && !claim->target)) return false;
    if (claim->target) rivals[claim->target->number].insert(each->baseline);
  }
  std::erase_if(rivals, [&](const auto& target) { return !target.second.contains(seat); });
  return !rivals.empty() && std::ranges::all_of(rivals, [&](const auto& target) {
    return std::ranges::any_of(
        target.second, [&](int other) { return clearly_slower(evidence, cell, seat, other); });
  });
}

}  // namespace tb
