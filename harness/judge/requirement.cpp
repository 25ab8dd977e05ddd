#include "judge/requirement.h"

#include <fmt/format.h>

#include <map>
#include <tuple>

#include "judge/figures.h"

namespace tb {
namespace {

// What is wrong with the cell whichever level it is at; empty if nothing is. A review has chosen
// each of its cells for the code that changed, so a loss counts in any.
std::string fault_of_cell(const CellVerdict& cell, bool in_review) {
  const std::string level = name_of(cell.workload.level());
  if (cell.verdict == Verdict::kWrong) return fmt::format("is wrong at {}: {}", level, cell.reason);
  if (cell.ratio && !cell.checked) return "had no output check at " + level;
  if (!cell.headline() && !(in_review && cell.verdict == Verdict::kLoss)) return {};
  if (cell.verdict == Verdict::kNotRun)
    return fmt::format("was not run at {}: {}", level, cell.reason);
  if (cell.verdict == Verdict::kLoss)
    return fmt::format("loses at {} {}", level, interval_text(cell));
  return {};
}

bool rules_out_loss(const CellVerdict& cell, double minimum_effect) {
  if (cell.verdict != Verdict::kInconclusive) return true;
  return !cell.has_flag("noisy") && cell.interval &&
         (*cell.interval)[0] >= 1 / (1 + minimum_effect);
}

struct Standing {
  std::string fault;
  const CellVerdict* deepest = nullptr;  // null if the arms run the same code at every level
};

Standing standing_of(int claim, const Run& run, const Verdicts& verdicts) {
  Standing standing;
  for (const CellVerdict& cell : verdicts.cells_of(claim)) {
    if (standing.fault.empty()) standing.fault = fault_of_cell(cell, run.review.has_value());
    // Headline cells come shallowest first.
    if (cell.headline() && !cell.has_flag("same_code")) standing.deepest = &cell;
  }
  const CellVerdict* deepest = standing.deepest;
  if (standing.fault.empty() && deepest != nullptr &&
      !rules_out_loss(*deepest, run.scenario(deepest->scenario).minimum_effect)) {
    standing.fault = fmt::format(
        "may lose at {}, which is inconclusive {}; a larger --budget or a quieter machine may "
        "settle it",
        name_of(deepest->workload.level()), interval_text(*deepest));
  }
  return standing;
}

}  // namespace

std::vector<std::string> shortfalls(Requirement requirement, const Run& run,
                                    const Verdicts& verdicts) {
  if (!verdicts.complete) return {"the run is unfinished"};
  if (run.machine.emulated) return {"the CPU is emulated, so its speeds mean nothing"};
  if (verdicts.claims.empty() && !run.review) return {"the run has no claim"};
  std::vector<std::string> sentences;
  // By scenario, format and pair of arms: whether it has won, or has failed already.
  std::map<std::tuple<std::string, std::string, std::string>, bool> settled;
  for (int index = 0; index < std::ssize(verdicts.claims); ++index) {
    const ClaimVerdict& claim = verdicts.claims[index];
    const std::string pair =
        run.review ? subject_text(claim) : fmt::format("{} vs {}", claim.candidate, claim.baseline);
    const auto [fault, deepest] = standing_of(index, run, verdicts);
    if (!fault.empty())
      sentences.push_back(fmt::format("{}, {}, {}", pair, name_of(claim.phase), fault));
    if (deepest == nullptr) continue;
    settled[{claim.scenario, claim.format, pair}] |=
        !fault.empty() || deepest->verdict == Verdict::kWin;
  }
  for (const ChangedOp& change : verdicts.changed.value_or(std::vector<ChangedOp>{})) {
    if (change.unjudged)
      sentences.push_back(
          fmt::format("{} {} has changed, but {}", change.op, change.format, change.not_timed));
  }
  if (requirement == Requirement::kNoLoss) return sentences;

  if (settled.empty()) sentences.emplace_back("the arms execute the same code, so nothing can win");
  for (const auto& [key, is_settled] : settled) {
    if (!is_settled)
      sentences.push_back(std::get<2>(key) + " wins in no phase at its deepest level");
  }
  return sentences;
}

}  // namespace tb
