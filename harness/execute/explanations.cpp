#include "execute/explanations.h"

#include "execute/working_folder.h"
#include "explain/explain.h"
#include "judge/targets.h"
#include "judge/verdicts.h"

namespace tb {
namespace {

constexpr size_t kMostExplanations = 6;  // each takes a second or two

bool is_worth_explaining(const Run& run, const CellVerdict& cell) {
  const Workload& w = cell.workload;
  return w.level() == Level::kKernel && w.op() == nullptr && cell.headline() &&
         w.regime == Regime::kL2 &&
         (cell.verdict == Verdict::kLoss || cell.verdict == Verdict::kTie) &&
         !cell.has_flag("same_code") &&
         run.arms.at(cell.baseline).variant != run.arms.at(cell.candidate).variant;
}

}  // namespace

void add_explanations(Run& run, const std::filesystem::path& folder, Progress& progress) {
  if (run.self_check) return;
  const Verdicts verdicts = judge(run);
  std::vector<const CellVerdict*> cells;
  for (const int claim : claims_without_target(run.plan)) {
    for (const CellVerdict& cell : verdicts.cells_of(claim)) {
      if (is_worth_explaining(run, cell)) cells.push_back(&cell);
    }
  }
  if (cells.empty()) return;
  std::ranges::sort(cells, {}, [](const CellVerdict* cell) { return *cell->ratio; });
  cells.resize(std::min(cells.size(), kMostExplanations));
  run.explanations.clear();
  for (const CellVerdict* cell : cells) {
    try {
      const FilePaths files = unchanged_files(folder);
      reopen_engines(run, files);
      const auto reopen = [&](const std::string& id) {
        return reopen_arm(run, {.workload = cell->workload}, {id}, files);
      };
      run.explanations.push_back(
          explain_call(std::array{reopen(cell->baseline), reopen(cell->candidate)}, cell->workload,
                       verdicts.roofs));
    } catch (const std::runtime_error& error) {
      progress.say("No explanation for " + cell->candidate + ": " + error.what());
    }
  }
}

}  // namespace tb
