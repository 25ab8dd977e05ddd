#include "render/markdown.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/evidence.h"
#include "render/summary.h"
#include "render/target_table.h"
#include "support/text.h"

namespace tb {
namespace {

std::string code_span(std::string text) {
  std::erase_if(text, [](char c) { return c == '`' || c == '|' || c == '\n' || c == '\r'; });
  return "`" + text + "`";
}

std::string claim_title(const ClaimVerdict& claim) {
  return fmt::format("{} vs {}, {}", code_span(claim.candidate), code_span(claim.baseline),
                     name_of(claim.phase));
}

std::string survival_table(const Verdicts& verdicts) {
  std::vector<std::array<std::string, 3>> levels(verdicts.claims.size(), {"-", "-", "-"});
  for (const CellVerdict& cell : verdicts.cells) {
    if (!cell.headline()) continue;
    levels[cell.claim].at(static_cast<size_t>(cell.workload.level())) =
        markdown_escaped(verdict_text(cell)) +
        (cell.ratio ? " " + interval_text(cell) + "<br>" + speeds_text(cell) : "");
  }
  std::string text;
  for (const int i : verdicts.single_claims) {
    text += fmt::format("| {} | **{}** | {} | {} | {} |\n", claim_title(verdicts.claims[i]),
                        outcome_text(verdicts.claims[i]), levels[i][0], levels[i][1], levels[i][2]);
  }
  if (text.empty()) return text;
  return "| Claim | Outcome | kernel | gemm | model |\n|---|---|---|---|---|\n" + text;
}

std::string bullet_section(std::string_view title, const std::vector<std::string>& items) {
  if (items.empty()) return {};
  std::string text = fmt::format("\n**{}**\n\n", title);
  std::set<std::string> seen;
  for (const std::string& item : items) {
    if (seen.insert(item).second) text += "- " + item + "\n";
  }
  return text;
}

// Of the claims with one of `outcomes`. The phases of a wrong arm share their reason.
std::vector<std::string> reasons(const Verdicts& verdicts, const std::set<Outcome>& outcomes) {
  std::vector<std::string> items;
  for (const int index : verdicts.single_claims) {
    const ClaimVerdict& claim = verdicts.claims[index];
    if (!outcomes.contains(claim.outcome) || claim.why.empty()) continue;
    const std::string title = claim.outcome == Outcome::kWrong ? "" : claim_title(claim) + ": ";
    items.push_back(title + markdown_escaped(claim.why));
  }
  return items;
}

std::string proof_words(const Proof& proof, Exactness exactness) {
  if (proof.status != ProofStatus::kPass)
    return markdown_escaped(name_of(proof.status) + ": " + proof.reason);
  const std::string text = fmt::format("{}, {} parity passed", name_of(exactness),
                                       proof.emulated ? "emulated" : "native");
  if (!proof.trace.traced) return text + "; untraced";
  return text + fmt::format("; {:.1f} instructions per 32 weights, up to {}",
                            proof.trace.tile.instructions_per_32_weights,
                            markdown_escaped(proof.trace.tile.highest_isa));
}

std::vector<std::string> proof_items(const Run& run) {
  std::vector<std::string> items;
  for (const auto& [id, arm] : run.arms) {
    const auto exactness_at = [&, &name = id, usual = arm.exactness](Level level) {
      if (requantizes(run, name, level)) return Exactness::kRequantized;
      return std::min(usual, Exactness::kReordered);
    };
    items.push_back(code_span(id) + ": " +
                    proof_words(proof_of(run, id), exactness_at(Level::kKernel)));
    if (run.proofs.contains(arm.matrix_variant)) {
      items.push_back(code_span(id) + " from gemm up: " +
                      proof_words(matrix_proof_of(run, id), exactness_at(Level::kGemm)));
    }
  }
  return items;
}

// One for each way in which arms were built.
std::vector<std::string> build_items(const Run& run) {
  std::map<std::string, std::string> arms_by_build;
  for (const auto& [id, arm] : run.arms) {
    std::string build = markdown_escaped(arm.build);
    if (!arm.compiler.empty())
      build += (build.empty() ? "" : "; ") + markdown_escaped(arm.compiler);
    if (!arm.flags.empty()) build += " " + code_span(arm.flags);
    if (build.empty()) continue;
    std::string& arms = arms_by_build[build];
    arms += (arms.empty() ? "" : ", ") + code_span(id);
  }
  std::vector<std::string> items;
  items.reserve(arms_by_build.size());
  for (const auto& [build, arms] : arms_by_build) items.push_back(arms + ": " + build);
  return items;
}

std::vector<std::string> note_items(const Run& run, const Verdicts& verdicts) {
  std::vector<std::string> items(run.warnings.size());
  std::ranges::transform(run.warnings, items.begin(), markdown_escaped);
  for (const int claim : verdicts.single_claims) {
    for (const std::string& note : verdicts.claims[claim].notes)
      items.push_back(markdown_escaped(note));
  }
  return items;
}

std::vector<std::string> coverage_items(const Verdicts& verdicts) {
  std::vector<std::string> items;
  items.reserve(verdicts.coverage.size());
  for (const CoverageNote& note : verdicts.coverage) items.push_back(markdown_escaped(note.text));
  return items;
}

std::vector<std::string> quality_items(const Verdicts& verdicts) {
  std::vector<std::string> items;
  for (const CellVerdict& cell : verdicts.cells) {
    if (!cell.headline() || !cell.quality ||
        !std::ranges::binary_search(verdicts.single_claims, cell.claim))
      continue;
    items.push_back(claim_title(verdicts.claims[cell.claim]) +
                    (cell.quality->synthetic ? " (synthetic weights): " : ": ") +
                    markdown_escaped(quality_text(*cell.quality)));
  }
  return items;
}

std::vector<std::string> workload_items(const Verdicts& verdicts) {
  std::vector<std::string> items;
  for (const CellVerdict& cell : verdicts.cells) {
    if (!cell.headline() || !cell.ratio) continue;
    items.push_back(markdown_escaped(fmt::format(
        "{} {}: {}", cell.workload.format, name_of(cell.workload.level()), label(cell.workload))));
  }
  return items;
}

// Which of its routes each arm took.
std::vector<std::string> path_items(const Verdicts& verdicts) {
  std::vector<std::string> items;
  for (const CellVerdict& cell : verdicts.cells) {
    const auto add = [&](const std::string& arm, const std::optional<ArmResult>& result) {
      if (!cell.headline() || !result || result->path.value_or("").empty()) return;
      items.push_back(fmt::format("{}, {} {}: {}", code_span(arm), name_of(cell.workload.level()),
                                  name_of(cell.workload.phase), markdown_escaped(*result->path)));
    };
    add(cell.baseline, cell.baseline_result);
    add(cell.candidate, cell.candidate_result);
  }
  return items;
}

std::vector<std::string> control_items(const Verdicts& verdicts) {
  std::vector<std::string> items;
  items.reserve(verdicts.controls.size());
  for (const CellVerdict& control : verdicts.controls) {
    items.push_back(fmt::format("{} {}: {} {}", name_of(control.workload.level()),
                                name_of(control.workload.phase),
                                markdown_escaped(verdict_text(control)), interval_text(control)));
  }
  return items;
}

std::string machine_words(const Machine& machine) {
  const auto between = [](const char* before, const std::string& text, const char* after) {
    return text.empty() ? text : before + text + after;
  };
  return markdown_escaped(
      fmt::format("{}{} cores{}{}", between("", machine.microarchitecture, ", "), machine.cores,
                  between(" under ", machine.hypervisor, ""), between(", ", machine.os, "")));
}

std::string heading(const Run& run) {
  return fmt::format(
      "### tierbench: {} on {}{}\n\n{}; tierbench {}. Each ratio is the baseline's time over the "
      "candidate's, with its 95% interval over {} passes.\n\n",
      markdown_escaped(run.name), markdown_escaped(run.machine.cpu),
      run.complete ? "" : " (unfinished)", machine_words(run.machine),
      markdown_escaped(run.version), run.plan.passes);
}

// A block, since a code span cannot hold every character of a command as it is.
std::string reproduction(const Run& run) {
  std::string fence = "```";
  while (run.command.find(fence) != std::string::npos) fence += '`';
  const std::string seed = run.self_check ? "" : fmt::format(" --seed {}", run.seed);
  return fmt::format("Reproduce with\n\n{0}sh\n{1}{2}\n{0}\n", fence, run.command, seed);
}

}  // namespace

std::string markdown_text(const Run& run, const Verdicts& verdicts) {
  using enum Outcome;
  return heading(run) + targets_markdown(run, verdicts) + survival_table(verdicts) +
         bullet_section("Wrong", reasons(verdicts, {kWrong})) +
         bullet_section("Negative results", reasons(verdicts, {kNegative})) +
         bullet_section("Why", reasons(verdicts, {kSurvives, kOpen, kNotRun, kSameCode})) +
         bullet_section("Price and coverage", coverage_items(verdicts)) +
         bullet_section("Notes", note_items(run, verdicts)) +
         bullet_section("Quality", quality_items(verdicts)) +
         "\n<details><summary>Workloads, compilers, proofs and controls</summary>\n" +
         bullet_section("Workloads", workload_items(verdicts)) +
         bullet_section("Compilers", build_items(run)) +
         bullet_section("Paths taken", path_items(verdicts)) +
         bullet_section("Proofs", proof_items(run)) +
         bullet_section("A/A controls", control_items(verdicts)) + "\n</details>\n\n" +
         reproduction(run);
}

}  // namespace tb
