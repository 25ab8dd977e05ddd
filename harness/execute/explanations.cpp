#include "execute/explanations.h"

#include <optional>
#include <set>

#include "execute/working_folder.h"
#include "explain/explain.h"
#include "judge/targets.h"
#include "judge/verdicts.h"

namespace tb {
namespace {

// Each takes a second or two.
constexpr size_t kMostExplainedClaims = 6;
constexpr size_t kMostExplainedTargets = 24;

bool is_worth_explaining(const Run& run, const CellVerdict& cell) {
  const Workload& w = cell.workload;
  return w.level() == Level::kKernel && w.op() == nullptr && cell.headline() &&
         w.regime == Regime::kL2 &&
         (cell.verdict == Verdict::kLoss || cell.verdict == Verdict::kTie) &&
         !cell.has_flag("same_code") &&
         run.arms.at(cell.baseline).variant != run.arms.at(cell.candidate).variant;
}

// The worst first.
std::vector<const CellVerdict*> cells_without_gain(const Run& run, const Verdicts& verdicts) {
  std::vector<const CellVerdict*> cells;
  for (const int claim : claims_without_target(run.plan)) {
    for (const CellVerdict& cell : verdicts.cells_of(claim)) {
      if (is_worth_explaining(run, cell)) cells.push_back(&cell);
    }
  }
  std::ranges::sort(cells, {}, [](const CellVerdict* cell) { return *cell->ratio; });
  cells.resize(std::min(cells.size(), kMostExplainedClaims));
  return cells;
}

}  // namespace

void add_explanations(Run& run, const std::filesystem::path& folder, Progress& progress) {
  if (run.self_check) return;
  run.explanations.clear();
  const Verdicts verdicts = judge(run);
  std::optional<FilePaths> files;  // only when needed, since checking them reads them all
  // workload(arms) is the call in which to look at them.
  const auto explain = [&](const CellVerdict& cell, const std::vector<std::string>& ids,
                           const auto& workload) {
    try {
      if (!files) reopen_engines(run, files.emplace(unchanged_files(folder)));
      std::vector<ArmChoice> arms;
      arms.reserve(ids.size());
      for (const std::string& id : ids)
        arms.push_back(reopen_arm(run, {.workload = cell.workload}, {id}, *files));
      run.explanations.push_back(explain_call(arms, workload(arms), verdicts.roofs));
    } catch (const std::runtime_error& error) {
      progress.say("No explanation for " + cell.candidate + ": " + error.what());
    }
  };
  for (const CellVerdict* cell : cells_without_gain(run, verdicts))
    explain(*cell, {cell->baseline, cell->candidate}, [&](const auto&) { return cell->workload; });

  // A whole model has its profile instead.
  std::set<std::pair<std::string, int64_t>> explained;
  for (const TargetVerdict* target : targets_not_met(verdicts)) {
    const CellVerdict& cell = verdicts.cell_of(*target);
    const Workload& w = cell.workload;
    const int64_t tokens = tokens_to_explain(run, cell);
    if (w.level() == Level::kModel || w.op() != nullptr ||
        explained.size() == kMostExplainedTargets ||
        !explained.emplace(cell.candidate, tokens).second)
      continue;
    const int64_t k = w.level() == Level::kGemm ? w.gemm().k : w.kernel().k;
    explain(cell, {cell.candidate},
            [&](const auto& arms) { return workload_to_explain(arms, k, tokens); });
  }
}

}  // namespace tb
