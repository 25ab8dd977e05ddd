// A review as a block for its pull request, in the words of llama.cpp and not in ours.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <set>

#include "judge/evidence.h"
#include "render/markdown.h"
#include "render/op_table.h"
#include "render/review_words.h"
#include "render/summary.h"

namespace tb {
namespace {

std::string markdown_table(const TextTable& table) {
  std::string text;
  for (const auto& row : table) {
    for (const std::string& entry : row) text += "| " + markdown_escaped(entry) + " ";
    text += "|\n";
    if (&row != &table.front()) continue;
    for (size_t column = 0; column < row.size(); ++column) text += "|---";
    text += "|\n";
  }
  return table.size() > 1 ? text + "\n" : "";
}

template <class Sentences>
std::string bullet_list(const char* title, const Sentences& sentences) {
  std::string text;
  for (const std::string& sentence : sentences) text += "- " + markdown_escaped(sentence) + "\n";
  return text.empty() ? text : fmt::format("**{}**\n\n{}\n", title, text);
}

TextTable builds_table(const Review& review) {
  TextTable table = {{"", "name", "commit", "build", "compiler", "CPU features"}};
  for (const ReviewedBuild* each : {&review.baseline, &review.patched}) {
    table.push_back({each == &review.baseline ? "baseline" : "patched", each->name,
                     each->commit.empty() ? "unknown" : each->commit, each->build, each->compiler,
                     each->features});
  }
  return table;
}

std::string test_words(const Workload& w) {
  if (w.level() == Level::kModel) {
    const ModelShape& pass = w.model();
    std::string text = test_name(w) + " of " + pass.model;
    if (pass.synthetic) text += " with random weights";
    if (pass.layers < pass.whole_layers)
      text += fmt::format(", {} of its {} layers", pass.layers, pass.whole_layers);
    for (const auto& [name, value] : pass.engine_options)
      text += fmt::format(", {}={}", name, value);
    return text;
  }
  const std::string tokens = counted(w.tokens, "token");
  if (w.op() != nullptr) return label(w).substr(0, label(w).rfind(','));  // less the threads
  if (w.level() == Level::kKernel)
    return fmt::format("dot products alone, in cache, K {}, {}", w.kernel().k, tokens);
  const GemmShape& block = w.gemm();
  return fmt::format(
      "feed-forward block {} x {}{}, from RAM, {}", block.k, block.rows,
      block.experts > 1 ? fmt::format(", {} of {} experts", block.experts_used, block.experts) : "",
      tokens);
}

std::string verdict_words(const CellVerdict& cell) {
  if (cell.has_flag("same_code")) return "same code";
  if (cell.verdict == Verdict::kWin) return "faster";
  if (cell.verdict == Verdict::kLoss) return "slower";
  return cell.verdict == Verdict::kTie ? "no change" : "too close to tell";
}

// Whole models first.
TextTable speeds_table(const Run& run, const Verdicts& verdicts) {
  TextTable table = {
      {"subject", "test", "threads", "baseline", "patched", "speedup", "95% interval", ""}};
  for (const bool models : {true, false}) {
    for (const CellVerdict& cell : verdicts.cells) {
      const Workload& w = cell.workload;
      if (!cell.ratio || (w.level() == Level::kModel) != models) continue;
      const auto [before, after, unit] = paired_speeds(cell);
      table.push_back(
          {review_title(run, verdicts.claims[cell.claim]), test_words(w), std::to_string(w.threads),
           before + " " + unit, after + " " + unit, ratio_figure(*cell.ratio) + "x",
           ratio_figure((*cell.interval)[0]) + " to " + ratio_figure((*cell.interval)[1]),
           verdict_words(cell)});
    }
  }
  return table;
}

std::vector<std::string> what_was_checked(const Run& run, const Verdicts& verdicts) {
  const Review& review = *run.review;
  std::vector<std::string> checks = {fmt::format(
      "Both builds made {} of {}, and the instructions that they executed were compared. {}",
      counted(review.probes, "small call"),
      review.model.empty() ? "every weight type and of the usual ops"
                           : "the ops of " + review.model,
      review.changed.empty()
          ? "None differs"
          : fmt::format("They differ in {}", fmt::join(changed_ops(review), "; ")))};
  std::set<std::string> proven;
  for (const Claim& claim : run.plan.claims) {
    if (proof_of(run, claim.candidate).status == ProofStatus::kPass &&
        matrix_proof_of(run, claim.candidate).status == ProofStatus::kPass)
      proven.insert(run.arms.at(claim.candidate).id.format + modes_text(run, claim.candidate));
  }
  if (!proven.empty()) {
    checks.push_back(
        fmt::format("The patched build's decoder, vec_dot and matrix products agree with float64 "
                    "sums, on odd shapes and extreme values too, for {}",
                    fmt::join(proven, ", ")));
  }
  const auto unchecked = [](const CellVerdict& cell) { return cell.ratio && !cell.checked; };
  if (std::ranges::any_of(verdicts.cells, &CellVerdict::checked) &&
      std::ranges::none_of(verdicts.cells, unchecked))
    checks.emplace_back("The output of every test in the table was checked, in both builds");
  for (const CellVerdict& cell : verdicts.cells) {
    if (cell.ratio && cell.quality && !cell.quality->synthetic) {
      checks.push_back(
          fmt::format("Logits on {} tokens, {}: {}", cell.quality->tokens,
                      cell.workload.phase == Phase::kDecode ? "one at a time" : "in batches",
                      quality_text(*cell.quality)));
    }
  }
  return checks;
}

std::vector<std::string> what_was_not(const Run& run, const Verdicts& verdicts) {
  std::vector<std::string> gaps = review_gaps(*run.review);
  const auto add = [&](const std::string& sentence) {
    if (std::ranges::count(gaps, sentence) == 0) gaps.push_back(sentence);
  };
  bool timed_a_model = false;
  for (const CellVerdict& cell : verdicts.cells) {
    timed_a_model = timed_a_model || (cell.ratio && cell.workload.level() == Level::kModel);
    if (cell.verdict == Verdict::kNotRun)
      add(label(cell.workload) + " was not run: " + cell.reason);
  }
  for (const CoverageNote& note : verdicts.coverage) {
    if (note.kind == CoverageNote::Kind::kUnchecked) add(note.text);
  }
  if (!timed_a_model) add("No whole model was timed");
  add("Other CPUs, thread counts and compilers");
  return gaps;
}

}  // namespace

std::string review_markdown(const Run& run, const Verdicts& verdicts) {
  std::string text =
      fmt::format("### CPU benchmark of this patch{}\n\n", run.complete ? "" : " (unfinished)");
  text += bullet_list("Result", review_result(run, verdicts));
  text += markdown_table(speeds_table(run, verdicts));
  text += fmt::format(
      "{}: {}. The builds took turns, call by call, in each of {} processes. A change counts from "
      "{}%.\n\n",
      markdown_escaped(run.machine.cpu), machine_words(run.machine), run.plan.passes,
      100 * run.scenarios.front().minimum_effect);
  text += markdown_table(builds_table(*run.review));
  std::set<std::string> notes(run.warnings.begin(), run.warnings.end());
  for (const ClaimVerdict& claim : verdicts.claims)
    notes.insert(claim.notes.begin(), claim.notes.end());
  text += bullet_list("Checked", what_was_checked(run, verdicts));
  text += bullet_list("Not checked", what_was_not(run, verdicts));
  std::string details;
  for (const CellVerdict& cell : verdicts.cells) {
    TextTable table = op_table(cell, verdicts.cells);
    if (!table.empty()) table.front().front() = "Share of " + test_name(cell.workload);
    details += markdown_table(table);
  }
  details += bullet_list("Notes", notes);
  if (!details.empty())
    text += "<details><summary>Details</summary>\n\n" + details + "</details>\n\n";
  return text + reproduction(run);
}

}  // namespace tb
