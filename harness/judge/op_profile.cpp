#include "judge/op_profile.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "measure/statistics.h"

namespace tb {

std::vector<OpShare> op_shares(std::span<const ArmSamples* const> samples) {
  std::map<std::tuple<std::string, std::string, bool>, std::vector<double>> by_pass;
  for (const ArmSamples* pass : samples) {
    for (const OpTime& time : pass->ops)
      by_pass[{time.op, time.format, time.weights}].push_back(time.ns / median(pass->ns));
  }
  std::vector<OpShare> shares;
  shares.reserve(by_pass.size());
  for (const auto& [key, each] : by_pass)
    shares.push_back({std::get<0>(key), std::get<1>(key), std::get<2>(key), median(each)});
  std::ranges::sort(shares, std::greater(), &OpShare::share);
  return shares;
}

double total_share(std::span<const OpShare> ops) {
  double sum = 0;
  for (const OpShare& each : ops) sum += each.share;
  return sum;
}

const CellVerdict* cell_for(const OpShare& part, const CellVerdict& model,
                            std::span<const CellVerdict> cells) {
  // Products of one format share most of their code, whichever op they are.
  const auto distance = [&](const CellVerdict& cell) {
    return std::pair(cell.op != part.op,
                     std::abs(cell.workload.tokens - model.workload.tokens_per_call()));
  };
  const CellVerdict* found = nullptr;
  for (const CellVerdict& cell : cells) {
    const Workload& w = cell.workload;
    if (!cell.ratio || w.level() != Level::kGemm || w.phase != model.workload.phase ||
        w.format != part.format)
      continue;
    // A whole build's parts have claims of their own.
    if (model.workload.format != kAllFormats && cell.claim != model.claim) continue;
    const bool fits = part.weights ? w.op() == nullptr
                                   : w.op() != nullptr && cell.headline() && cell.op == part.op;
    if (fits && (found == nullptr || distance(cell) < distance(*found))) found = &cell;
  }
  return found;
}

void predict_from_ops(CellVerdict& model, std::span<const CellVerdict> cells) {
  if (!model.ratio || model.baseline_result->ops.empty()) return;
  const double total = total_share(model.baseline_result->ops);
  double timed = 0;
  double own = 0;  // of the claim's format
  double after = 0;
  for (const OpShare& part : model.baseline_result->ops) {
    const CellVerdict* cell = cell_for(part, model, cells);
    timed += cell != nullptr ? part.share : 0;
    own += part.weights && part.format == model.workload.format ? part.share : 0;
    after += cell != nullptr ? part.share / *cell->ratio : part.share;
  }
  if (own > 0) model.replaced_share = own / total;
  if (timed == 0) return;
  model.replaced_share = timed / total;
  model.predicted_ratio = total / after;
}

}  // namespace tb
