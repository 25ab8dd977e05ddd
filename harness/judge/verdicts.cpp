#include "judge/verdicts.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/cell_verdict.h"
#include "judge/counter_results.h"
#include "judge/coverage.h"
#include "judge/dominance.h"
#include "judge/op_profile.h"
#include "judge/roofline.h"
#include "judge/rules.h"
#include "judge/targets.h"
#include "judge/traces.h"
#include "judge/why.h"
#include "support/text.h"

namespace tb {
namespace {

CellVerdict judge_control(const Evidence& evidence, const Roofs& roofs, const Claim& control) {
  CellVerdict cell = judge_cell(evidence, roofs, control, control.comparisons.front());
  if (cell.interval) cell.error = std::max(1 - (*cell.interval)[0], (*cell.interval)[1] - 1);
  if (cell.verdict == Verdict::kWin || cell.verdict == Verdict::kLoss)
    cell.flags.emplace_back("noisy");
  return cell;
}

void allow_for_noise(CellVerdict& cell, std::span<const CellVerdict> controls) {
  const double error = noise_of(cell.scenario, cell.workload.level(), controls);
  if (error == 0 || !cell.ratio) return;
  cell.flags.emplace_back("noisy");
  const Verdict verdict = verdict_under_noise(cell.verdict, *cell.ratio, error);
  if (verdict != cell.verdict) {
    cell.reason = fmt::format("the level is noisy: its A/A control errs by {:.1f}%", 100 * error);
  }
  cell.verdict = verdict;
}

// The same code can neither win nor lose. The flag lets a self-check still count such an error.
void void_false_effect(CellVerdict& cell) {
  if (!cell.has_flag("same_code")) return;
  if (cell.verdict != Verdict::kWin && cell.verdict != Verdict::kLoss) return;
  cell.flags.emplace_back("false_effect");
  cell.verdict = Verdict::kInconclusive;
  cell.reason = "both arms execute the same code, so the difference is an error of measurement";
}

// Gives each prefill claim the token count from which its pair wins every measured `gemm` cell.
void add_first_winning_tokens(Verdicts& verdicts) {
  struct Sweep {
    std::map<int64_t, bool> wins;
    bool swept = false;
  };
  std::map<std::array<std::string, 3>, Sweep> sweeps;
  for (const CellVerdict& cell : verdicts.cells) {
    if (!std::holds_alternative<GemmShape>(cell.workload.shape) || !cell.ratio) continue;
    if (!cell.headline() && cell.axis != "tokens") continue;
    Sweep& sweep = sweeps[{cell.scenario, cell.baseline, cell.candidate}];
    sweep.wins[cell.workload.tokens] = cell.verdict == Verdict::kWin;
    sweep.swept = sweep.swept || !cell.headline();
  }
  for (ClaimVerdict& claim : verdicts.claims) {
    const auto& [wins, swept] = sweeps[{claim.scenario, claim.baseline, claim.candidate}];
    if (claim.phase != Phase::kPrefill || !swept) continue;
    for (auto at = wins.rbegin(); at != wins.rend() && at->second; ++at)
      claim.wins_from_tokens = at->first;
  }
}

// A claim's headline cells from the shallowest, less those of the same code.
std::vector<const CellVerdict*> chain_of(std::span<const CellVerdict> cells) {
  std::vector<const CellVerdict*> chain;
  for (const CellVerdict& cell : cells) {
    if (cell.headline() && !cell.has_flag("same_code")) chain.push_back(&cell);
  }
  return chain;
}

// `so_far` has the cells of the claims before it too.
void add_predictions(const Run& run, const Claim& claim, std::span<CellVerdict> cells,
                     std::span<const CellVerdict> so_far) {
  const bool only_grouping =
      run.arms.at(claim.baseline).variant == run.arms.at(claim.candidate).variant;
  for (CellVerdict& cell : cells) {
    if (cell.workload.level() != Level::kModel) continue;
    cell.predicted_ratio = predict_model_ratio(cell, cells, only_grouping);
    predict_from_ops(cell, so_far);
    if (cell.predicted_ratio && !prediction_holds(*cell.predicted_ratio, *cell.ratio)) {
      cell.flags.emplace_back("unexplained");
    }
  }
}

// Null if the run stores none for the cell.
const ExplainedCall* explained_call(const Run& run, const CellVerdict& cell) {
  if (cell.workload.level() != Level::kKernel || cell.workload.op() != nullptr) return nullptr;
  const auto found = std::ranges::find_if(run.explanations, [&](const ExplainedCall& call) {
    return call.arms.size() == 2 && call.arms[0].id == cell.baseline &&
           call.arms[1].id == cell.candidate && call.tokens == cell.workload.tokens &&
           call.k == cell.workload.kernel().k && !call.differences.empty();
  });
  return found == run.explanations.end() ? nullptr : &*found;
}

ClaimVerdict judge_claim(const Evidence& evidence, const Claim& claim,
                         std::span<const CellVerdict> cells, const Roofs& roofs) {
  const Run& run = evidence.run();
  ClaimVerdict verdict{.scenario = claim.scenario,
                       .baseline = claim.baseline,
                       .candidate = claim.candidate,
                       .format = cells.front().workload.format,
                       .phase = claim.phase,
                       .notes = engine_notes(run, claim, cells)};
  for (const CellVerdict& cell : cells) {
    if (cell.headline()) verdict.op = cell.op;
  }
  if (cells.front().verdict == Verdict::kWrong) {  // and so are all the others
    verdict.outcome = Outcome::kWrong;
    verdict.negative = !cells.front().only_baseline_wrong;
    verdict.why = why_wrong(evidence, verdict.negative ? claim.candidate : claim.baseline);
    return verdict;
  }
  const std::vector<const CellVerdict*> chain = chain_of(cells);
  const double minimum_effect = run.scenario(claim.scenario).minimum_effect;
  const Survival survival = survival_of(chain, minimum_effect);
  verdict.outcome = survival.outcome;
  verdict.negative = survival.outcome == Outcome::kNegative;
  verdict.survives_to = survival.survives_to;
  verdict.surprise = survival.surprise;
  verdict.dominated_by = dominating_arm(evidence, claim);
  if (chain.empty() && verdict.dominated_by == claim.baseline) verdict.dominated_by.clear();

  Explanation explanation = explain(chain, survival.wins, cells, roofs, minimum_effect);
  verdict.cause = explanation.cause;
  verdict.why = std::move(explanation.why);
  if (const ExplainedCall* call = chain.empty() ? nullptr : explained_call(run, *chain.front())) {
    verdict.why = fmt::format(
        "{}{} `tierbench explain {} {}` has more",
        verdict.cause == Cause::kNoGain ? "no gain at kernel: " : verdict.why + "; at kernel, ",
        call->differences.front(), shell_quoted(claim.baseline), shell_quoted(claim.candidate));
  }
  const bool loses = std::ranges::count(chain, Verdict::kLoss, &CellVerdict::verdict) > 0;
  const std::string shortfall = shortfall_of(run, claim.candidate);
  if (loses && !shortfall.empty() && shortfall_of(run, claim.baseline).empty())
    verdict.why = verdict.why.empty() ? shortfall : shortfall + "; " + verdict.why;
  return verdict;
}

}  // namespace

bool CellVerdict::has_flag(std::string_view flag) const {
  return std::ranges::count(flags, flag) > 0;
}

std::optional<bool> CellVerdict::confirmed() const {
  if (!expected || verdict == Verdict::kNotRun || verdict == Verdict::kInconclusive) return {};
  return verdict == *expected;
}

Verdicts judge(const Run& run) {
  const Evidence evidence(run);
  Verdicts verdicts{.complete = run.complete, .roofs = roofs_of_run(evidence)};
  for (const Claim& control : run.plan.controls) {
    verdicts.controls.push_back(judge_control(evidence, verdicts.roofs, control));
  }
  for (const Claim& claim : run.plan.claims) {
    for (const Comparison& comparison : claim.comparisons) {
      CellVerdict& cell =
          verdicts.cells.emplace_back(judge_cell(evidence, verdicts.roofs, claim, comparison));
      cell.claim = static_cast<int>(verdicts.claims.size());
      allow_for_noise(cell, verdicts.controls);
      void_false_effect(cell);
    }
    const auto cells = std::span(verdicts.cells).last(claim.comparisons.size());
    add_predictions(run, claim, cells, verdicts.cells);
    verdicts.claims.push_back(judge_claim(evidence, claim, cells, verdicts.roofs));
  }
  add_first_winning_tokens(verdicts);
  verdicts.targets = judge_targets(evidence, verdicts);
  verdicts.single_claims = claims_without_target(run.plan);
  verdicts.coverage = coverage_of(evidence, verdicts);
  add_counter_results(verdicts, run);
  if (run.review) verdicts.changed = run.review->changed;
  return verdicts;
}

}  // namespace tb
