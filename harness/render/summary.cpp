#include "render/summary.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <span>
#include <utility>

#include "render/claim_sentence.h"
#include "render/op_table.h"
#include "render/review_words.h"
#include "render/target_table.h"

namespace tb {
namespace {

std::string note(std::string_view text) { return fmt::format("{:6}{}\n", "", text); }

std::vector<const CellVerdict*> headline_cells(const Verdicts& verdicts, int claim) {
  std::vector<const CellVerdict*> cells;
  for (const CellVerdict& cell : verdicts.cells_of(claim)) {
    if (cell.headline()) cells.push_back(&cell);
  }
  return cells;
}

// "kernel 1.43x win    gemm 1.01x tie    model 1.00x tie [0.99, 1.01]"
std::string figures_line(std::span<const CellVerdict* const> cells, const CellVerdict* deepest) {
  constexpr int kColumn = 26;
  std::string text;
  for (const CellVerdict* cell : cells) {
    text += fmt::format("{:{}} ",
                        name_of(cell->workload.level()) + " " + verdict_text(*cell) +
                            (cell == deepest ? " " + interval_text(*cell) : ""),
                        kColumn);
  }
  return note(trim(text));
}

std::string cell_notes(const CellVerdict& cell, const ClaimVerdict& claim) {
  const std::string level = name_of(cell.workload.level());
  std::string text;
  if (!cell.reason.empty() && claim.why.find(cell.reason) == std::string::npos) {
    text += note(fmt::format("{}: {}", level, cell.reason));
  }
  if (cell.confirmed() == false)
    text += note(fmt::format("The scenario expected a {} at {}, which is refuted",
                             name_of(*cell.expected), level));
  if (cell.has_flag("above_roof"))
    text += note(level + ": an arm is above its roof, which is too low and explains nothing");
  if (cell.has_flag("unexplained") && claim.cause != Cause::kUnexplained) {
    text += note(fmt::format("model: unexplained, since the other levels predict {:.2f}x",
                             *cell.predicted_ratio));
  }
  if (cell.quality && !cell.quality->synthetic)
    text += note("Quality: " + quality_text(*cell.quality));
  return text;
}

bool has_no_figures(const ClaimVerdict& claim) {
  return claim.outcome == Outcome::kNotRun || claim.outcome == Outcome::kWrong;
}

std::string claim_text(const Run& run, const Verdicts& verdicts, int index) {
  const ClaimVerdict& claim = verdicts.claims[index];
  std::string text = "  " + claim_sentence(run, verdicts, index) + "\n";
  if (has_no_figures(claim)) return text;
  const std::vector<const CellVerdict*> cells = headline_cells(verdicts, index);
  const CellVerdict* deepest = nullptr;
  for (const CellVerdict* cell : cells) {
    if (cell->ratio) deepest = cell;
  }
  text += figures_line(cells, deepest);
  if (deepest != nullptr) text += note(label(deepest->workload) + ": " + speeds_text(*deepest));
  if (!claim.why.empty() && claim.outcome != Outcome::kSameCode) text += note("Why: " + claim.why);
  if (claim.wins_from_tokens)
    text += note(fmt::format("It wins at gemm from a batch of {}", *claim.wins_from_tokens));
  if (!claim.dominated_by.empty())
    text += note(claim.dominated_by + " is faster than it, as exact, and runs wherever it does");
  for (const std::string& each : claim.notes) {
    if (claim.why.find(each) == std::string::npos) text += note(each);
  }
  for (const CellVerdict* cell : cells) text += cell_notes(*cell, claim);
  return text;
}

// The phases of one pair of arms. Phases that have no figures for the same reason say so once.
std::string pair_text(const Run& run, const Verdicts& verdicts, std::span<const int> phases) {
  const ClaimVerdict& first = verdicts.claims[phases.front()];
  const std::string title =
      run.review ? review_title(run, first) : first.candidate + " vs " + first.baseline;
  if (std::ranges::all_of(phases, [&](int claim) {
        return has_no_figures(verdicts.claims[claim]) && verdicts.claims[claim].why == first.why;
      })) {
    return fmt::format("\n{}\n  {}: {}\n", title,
                       first.outcome == Outcome::kWrong ? "WRONG" : "Not run", first.why);
  }
  std::string text = "\n" + title + "\n";
  for (const int claim : phases) {
    text += claim_text(run, verdicts, claim);
    for (const CellVerdict& cell : verdicts.cells_of(claim)) {
      if (!cell.ratio) continue;
      if (run.review && !cell.headline())
        text += note(fmt::format("{}: {} {}", label(cell.workload), verdict_text(cell),
                                 interval_text(cell)));
      for (const std::string& line : aligned(op_table(cell, verdicts.cells))) text += note(line);
    }
  }
  return text;
}

std::string pairs_text(const Run& run, const Verdicts& verdicts, const std::string& scenario) {
  const auto pair_of = [&](int index) {
    const ClaimVerdict& claim = verdicts.claims[index];
    return std::tie(claim.scenario, claim.baseline, claim.candidate, claim.format,
                    run.review ? claim.op : claim.scenario);
  };
  std::string text;
  for (std::span left = verdicts.single_claims; !left.empty();) {
    const auto end = std::ranges::find_if(
        left, [&](int claim) { return pair_of(claim) != pair_of(left.front()); });
    if (verdicts.claims[left.front()].scenario == scenario)
      text += pair_text(run, verdicts, {left.begin(), end});
    left = {end, left.end()};
  }
  return text;
}

// What the A/A controls show, in a line.
std::string noise_text(const Verdicts& verdicts) {
  std::map<Level, double> errors;
  std::set<std::string> noisy;
  for (const CellVerdict& control : verdicts.controls) {
    const Level level = control.workload.level();
    if (control.error) errors[level] = std::max(errors[level], *control.error);
    if (control.has_flag("noisy")) noisy.insert(name_of(level));
  }
  if (errors.empty()) return {};
  std::vector<std::string> parts;
  parts.reserve(errors.size());
  for (const auto& [level, error] : errors)
    parts.push_back(fmt::format("{:.1f}% at {}", 100 * error, name_of(level)));
  std::string text = fmt::format("  Timed against a copy of itself, an arm errs by up to {}\n",
                                 fmt::join(parts, ", "));
  if (noisy.empty()) return text;
  return text + fmt::format(
                    "  NOISY: the copy won or lost at {}, so small effects there are "
                    "inconclusive\n",
                    fmt::join(noisy, " and "));
}

std::string limits_text(const Run& run, const Verdicts& verdicts) {
  std::string text;
  for (const CoverageNote& each : verdicts.coverage) text += "  " + each.text + "\n";
  text += noise_text(verdicts);
  const auto cycles = run.machine.counters.find("cycles");
  if (!text.empty() && cycles != run.machine.counters.end() && !cycles->second.available)
    text += "  The machine had no hardware counters; there, `tierbench probe` says why\n";
  return text.empty() ? text : "\nCosts and limits\n" + text;
}

}  // namespace

std::string outcome_text(const ClaimVerdict& claim) {
  const std::string reach =
      claim.survives_to ? "survives to " + name_of(*claim.survives_to) : "no win";
  if (claim.surprise) return "SURPRISE: wins only further down";
  switch (claim.outcome) {
    case Outcome::kSurvives:
      return "SURVIVES to " + name_of(*claim.survives_to);
    case Outcome::kNegative:
      return "NEGATIVE: " + reach;
    case Outcome::kOpen:
      return "OPEN: " + reach;
    case Outcome::kSameCode:
      return "SAME CODE";
    case Outcome::kWrong:
      return "WRONG";
    default:
      return "NOT RUN";
  }
}

std::string text_within(const std::string& format, ArmId id) {
  if (id.format == format && (id.path.empty() || id.kernel.empty())) id.format.clear();
  return id.text();
}

std::string quality_text(const QualityResult& quality) {
  const std::string greedy = quality.first_divergence
                                 ? fmt::format("diverges at token {}", *quality.first_divergence)
                                 : fmt::format("agrees for {} tokens", quality.greedy_tokens);
  return fmt::format(
      "mean KL from {} {:.2g} -> {:.2g}; perplexity {:.4g} -> {:.4g}; greedy output {}",
      quality.reference, quality.baseline.from_reference.mean_kl,
      quality.candidate.from_reference.mean_kl, quality.baseline.perplexity.value,
      quality.candidate.perplexity.value, greedy);
}

std::string run_title(const Run& run) {
  if (run.name != "ab" || run.plan.claims.empty()) return run.name;
  std::set<std::string> baselines;
  std::set<std::string> candidates;
  for (const Claim& claim : run.plan.claims) {
    baselines.insert(claim.baseline);
    candidates.insert(claim.candidate);
  }
  return some_of(candidates) + " vs " + some_of(baselines);
}

std::string passes_text(const Run& run) {
  int most = run.plan.passes;
  for (const Visit& visit : run.records.visits) most = std::max(most, visit.pass + 1);
  return most > run.plan.passes ? fmt::format("{} to {} passes", run.plan.passes, most)
                                : fmt::format("{} passes", most);
}

std::string summary_text(const Run& run, const Verdicts& verdicts) {
  std::string text = fmt::format("{} on {}{}, {} budget, {}{}\n", run.name, run.machine.cpu,
                                 run.machine.emulated ? " (EMULATED)" : "", run.budget,
                                 passes_text(run), run.complete ? "" : " (UNFINISHED)");
  if (std::ranges::any_of(verdicts.single_claims,
                          [&](int claim) { return !has_no_figures(verdicts.claims[claim]); })) {
    text +=
        "Levels: kernel is the code alone, gemm a feed-forward block, model a whole model. "
        "[a, b] is a 95% interval.\n";
  }
  if (run.review) text += review_opening(run, verdicts);
  text += targets_text(run, verdicts);
  for (const ScenarioInfo& scenario : run.scenarios) {
    if (run.scenarios.size() > 1) text += "\n== " + scenario.name + "\n";
    text += pairs_text(run, verdicts, scenario.name);
  }
  text += limits_text(run, verdicts);
  for (const std::string& warning : run.warnings) text += "\nWarning: " + warning + "\n";
  return text;
}

std::string cells_text(const Verdicts& verdicts) {
  std::string text;
  int claim = -1;
  for (const CellVerdict& cell : verdicts.cells) {
    if (std::exchange(claim, cell.claim) != cell.claim) {
      text += fmt::format("{} vs {}, {}\n", cell.candidate, cell.baseline,
                          name_of(cell.workload.phase));
    }
    std::string detail = cell.ratio ? speeds_text(cell) : cell.reason;
    if (cell.ratio && cell.candidate_result->roof_fraction) {
      detail += ", " +
                roof_share_text(*cell.candidate_result->roof_fraction, cell.candidate_result->roof);
    }
    if (cell.predicted_ratio) detail += fmt::format(", predicted {:.2f}x", *cell.predicted_ratio);
    if (cell.has_flag("unexplained")) detail += " (unexplained)";
    text += fmt::format("  {} {:7}{:20}{:14}{}: {}\n", cell.headline() ? '*' : ' ',
                        name_of(cell.workload.level()), verdict_text(cell), interval_text(cell),
                        label(cell.workload), detail);
  }
  return text;
}

}  // namespace tb
