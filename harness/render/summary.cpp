#include "render/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "render/op_table.h"
#include "render/review_words.h"
#include "render/target_table.h"

namespace tb {
namespace {

constexpr int kNameColumn = 54;
constexpr int kLevelColumn = 20;

std::string trimmed_line(std::string line) {
  line.erase(line.find_last_not_of(' ') + 1);
  return line + "\n";
}

std::string note(std::string_view text) { return fmt::format("{:12}{}\n", "", text); }

std::vector<const CellVerdict*> headline_cells(const Verdicts& verdicts, int claim) {
  std::vector<const CellVerdict*> cells;
  for (const CellVerdict& cell : verdicts.cells_of(claim)) {
    if (cell.headline()) cells.push_back(&cell);
  }
  return cells;
}

std::string level_columns(std::span<const CellVerdict* const> cells) {
  std::string text;
  for (const Level level : all_values<Level>()) {
    const auto cell =
        std::ranges::find(cells, level, [](const CellVerdict* c) { return c->workload.level(); });
    text += fmt::format("{:{}}", cell == cells.end() ? "-" : verdict_text(**cell), kLevelColumn);
  }
  return text;
}

std::string cell_notes(const CellVerdict& cell, const ClaimVerdict& claim) {
  const std::string level = name_of(cell.workload.level());
  std::string text;
  if (!cell.reason.empty() && claim.why.find(cell.reason) == std::string::npos) {
    text += note(fmt::format("{}: {}", level, cell.reason));
  }
  if (cell.confirmed() == false)
    text += note(fmt::format("refuted: expected a {} at {}", name_of(*cell.expected), level));
  if (cell.has_flag("above_roof"))
    text += note(level + ": an arm is above its roof, which is too low and explains nothing");
  if (cell.has_flag("unexplained") && claim.cause != Cause::kUnexplained) {
    text += note(
        fmt::format("model: unexplained: the profile predicts {:.2f}x", *cell.predicted_ratio));
  }
  if (cell.quality && !cell.quality->synthetic)
    text += note("quality: " + quality_text(*cell.quality));
  return text;
}

bool has_no_figures(const ClaimVerdict& claim) {
  return claim.outcome == Outcome::kNotRun || claim.outcome == Outcome::kWrong;
}

std::string claim_text(const ClaimVerdict& claim, std::span<const CellVerdict* const> cells) {
  const std::string phase = fmt::format("  {:10}", name_of(claim.phase));
  if (has_no_figures(claim)) return phase + outcome_text(claim) + ": " + claim.why + "\n";
  const CellVerdict* deepest = nullptr;
  for (const CellVerdict* cell : cells) {
    if (cell->ratio) deepest = cell;
  }
  std::string text = trimmed_line(fmt::format("{:{}}{}{}", phase + outcome_text(claim), kNameColumn,
                                              level_columns(cells),
                                              deepest != nullptr ? interval_text(*deepest) : ""));
  if (deepest != nullptr) text += note(label(deepest->workload) + ": " + speeds_text(*deepest));
  if (!claim.why.empty()) text += note("why: " + claim.why);
  if (claim.wins_from_tokens) {
    text += note(fmt::format("wins at gemm from a batch of {}", *claim.wins_from_tokens));
  }
  if (!claim.dominated_by.empty()) text += note("dominated by " + claim.dominated_by);
  for (const std::string& each : claim.notes) {
    if (claim.why.find(each) == std::string::npos) text += note(each);
  }
  for (const CellVerdict* cell : cells) text += cell_notes(*cell, claim);
  return text;
}

std::string heading(std::string_view title) {
  return trimmed_line(fmt::format("{0:{1}} {2:{3}}{4:{3}}{5}", title, kNameColumn - 1, "kernel",
                                  kLevelColumn, "gemm", "model"));
}

// The phases of one pair of arms. Phases that have no figures for the same reason say so once.
std::string pair_text(const Run& run, const Verdicts& verdicts, std::span<const int> phases) {
  const ClaimVerdict& first = verdicts.claims[phases.front()];
  const std::string title =
      run.review ? review_title(run, first) : first.candidate + " vs " + first.baseline;
  if (std::ranges::all_of(phases, [&](int claim) {
        return has_no_figures(verdicts.claims[claim]) && verdicts.claims[claim].why == first.why;
      })) {
    return title + "\n" + note(outcome_text(first) + ": " + first.why);
  }
  std::string text = heading(title);
  for (const int claim : phases) {
    text += claim_text(verdicts.claims[claim], headline_cells(verdicts, claim));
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

std::string controls_text(const Verdicts& verdicts, const std::string& scenario) {
  std::string text;
  for (const Phase phase : all_values<Phase>()) {
    std::vector<const CellVerdict*> cells;
    std::string noisy;
    for (const CellVerdict& cell : verdicts.controls) {
      if (cell.scenario != scenario || cell.workload.phase != phase) continue;
      cells.push_back(&cell);
      if (cell.has_flag("noisy")) noisy += "NOISY " + name_of(cell.workload.level()) + "  ";
    }
    if (std::ranges::none_of(cells, [](const CellVerdict* c) { return c->ratio.has_value(); }))
      continue;
    text += trimmed_line(fmt::format("  {:10}{:{}}{}", name_of(phase), noisy, kNameColumn - 12,
                                     level_columns(cells)));
  }
  return text.empty() ? text : heading("A/A controls") + text;
}

std::string coverage_text(const Verdicts& verdicts) {
  std::string text;
  for (const CoverageNote& each : verdicts.coverage) text += "  " + each.text + "\n";
  return text.empty() ? text : "\nPrice and coverage\n" + text;
}

std::string counters_text(const Machine& machine) {
  const auto cycles = machine.counters.find("cycles");
  if (cycles == machine.counters.end() || cycles->second.available) return {};
  return "\nNo cycle or instruction counts: " + cycles->second.reason + "\n";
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

std::string summary_text(const Run& run, const Verdicts& verdicts) {
  std::string text = fmt::format("{} on {}, {} budget, {} passes{}\n", run.name, run.machine.cpu,
                                 run.budget, run.plan.passes, run.complete ? "" : " (UNFINISHED)");
  if (run.review) text += review_opening(run, verdicts);
  text += targets_text(run, verdicts);
  for (const ScenarioInfo& scenario : run.scenarios) {
    text += run.scenarios.size() > 1 ? "\n== " + scenario.name + "\n" : "\n";
    text += pairs_text(run, verdicts, scenario.name);
    text += controls_text(verdicts, scenario.name);
  }
  text += coverage_text(verdicts);
  for (const std::string& warning : run.warnings) text += "\nWarning: " + warning + "\n";
  return text + counters_text(run.machine);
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
