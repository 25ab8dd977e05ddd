#include "render/claim_sentence.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/figures.h"
#include "judge/rules.h"

namespace tb {
namespace {

using Chain = std::vector<const CellVerdict*>;

std::string cell_place(const CellVerdict& cell) {
  const Workload& w = cell.workload;
  if (w.level() == Level::kKernel) return "alone";
  if (w.level() == Level::kModel) return "in a whole model";
  return w.op() != nullptr ? "on " + counted(w.threads, "thread") : "in a feed-forward block";
}

std::string speed_at(const CellVerdict& cell) {
  return fmt::format("{}x as fast {}", ratio_figure(*cell.ratio), cell_place(cell));
}

// `rest` begins with the first level that did not win.
std::string shortfall(std::span<const CellVerdict* const> rest, double minimum_effect) {
  const auto loss = std::ranges::find(rest, Verdict::kLoss, &CellVerdict::verdict);
  const CellVerdict& first = *rest.front();
  if (loss != rest.end() && (loss == rest.begin() || !rules_out_win(first, minimum_effect)))
    return fmt::format("slower {} ({}x)", cell_place(**loss), ratio_figure(*(*loss)->ratio));
  return "no faster " + cell_place(first);
}

std::string clause_for(const Chain& chain, Outcome outcome, double minimum_effect) {
  const auto stop = std::ranges::find_if(
      chain, [](const CellVerdict* cell) { return cell->verdict != Verdict::kWin; });
  const std::string won = stop == chain.begin() ? "" : "it is " + speed_at(*stop[-1]);
  if (stop == chain.end())
    return chain.back()->workload.level() == Level::kModel
               ? won
               : won + "; a whole model was not compared";

  const std::span rest(stop, chain.end());
  if (outcome == Outcome::kNegative) {
    return fmt::format("{}{}: a negative result", won.empty() ? "it is " : won + ", but ",
                       shortfall(rest, minimum_effect));
  }
  const CellVerdict& open = **stop;
  std::string text = won.empty() ? "" : won + ", but ";
  if (!open.ratio) {
    text += "it was not timed " + cell_place(open);
  } else if (open.verdict == Verdict::kInconclusive) {
    text += "the run cannot tell whether it is faster " + cell_place(open);
  } else {
    text += "it is " + shortfall(rest, minimum_effect);
  }
  return chain.back()->verdict == Verdict::kWin ? text + "; yet it is " + speed_at(*chain.back())
                                                : text;
}

}  // namespace

std::string claim_sentence(const Run& run, const Verdicts& verdicts, int claim) {
  const ClaimVerdict& verdict = verdicts.claims[claim];
  const std::string phase = "In " + name_of(verdict.phase);
  if (verdict.outcome == Outcome::kWrong) return phase + " an arm is WRONG: " + verdict.why;
  if (verdict.outcome == Outcome::kNotRun) return phase + " it was not run: " + verdict.why;
  if (verdict.outcome == Outcome::kSameCode)
    return phase + " both run the same code, so neither can be faster.";
  Chain chain;
  for (const CellVerdict& cell : verdicts.cells_of(claim)) {
    if (cell.headline() && !cell.has_flag("same_code")) chain.push_back(&cell);
  }
  return fmt::format(
      "{} {}.", phase,
      clause_for(chain, verdict.outcome, run.scenario(verdict.scenario).minimum_effect));
}

}  // namespace tb
