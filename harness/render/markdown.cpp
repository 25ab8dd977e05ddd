#include "render/markdown.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "judge/evidence.h"
#include "render/claim_sentence.h"
#include "render/summary.h"
#include "render/target_table.h"
#include "support/text.h"

namespace tb {
namespace {

// Backticks cannot hold a backtick, and in a table only an escaped bar, which elsewhere would show
// its backslash.
std::string code_span(const std::string& text) {
  return text.find_first_of("`|\n\r") == std::string::npos
             ? "`" + text + "`"
             : "<code>" + markdown_escaped(text) + "</code>";
}

std::string claim_title(const ClaimVerdict& claim) {
  return fmt::format("{} vs {}, {}", code_span(claim.candidate), code_span(claim.baseline),
                     name_of(claim.phase));
}

// Those of claims that have figures. The others have their reasons below the table.
std::string sentences(const Run& run, const Verdicts& verdicts) {
  std::string text;
  for (const int i : verdicts.single_claims) {
    const ClaimVerdict& claim = verdicts.claims[i];
    if (claim.outcome == Outcome::kWrong || claim.outcome == Outcome::kNotRun) continue;
    text += fmt::format("- {} vs {}: {}\n", code_span(claim.candidate), code_span(claim.baseline),
                        markdown_escaped(claim_sentence(run, verdicts, i)));
  }
  return text.empty() ? text : text + "\n";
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

// A titled list. It is left out while it is empty, and an item stands in it once.
class Section {
 public:
  explicit Section(const char* title) : title_(title) {}

  void add(const std::string& item) {
    if (seen_.insert(item).second) items_ += "- " + item + "\n";
  }

  [[nodiscard]] std::string text() const {
    return items_.empty() ? "" : fmt::format("\n**{}**\n\n{}", title_, items_);
  }

 private:
  const char* title_;
  std::set<std::string> seen_;
  std::string items_;
};

// What is to be said about the claims, beside their table.
std::string remarks(const Run& run, const Verdicts& verdicts) {
  Section wrong("Wrong"), negative("Negative results"), why("Why"), coverage("Costs and limits"),
      notes("Notes"), quality("Quality");
  for (const CoverageNote& note : verdicts.coverage) coverage.add(markdown_escaped(note.text));
  for (const std::string& warning : run.warnings) notes.add(markdown_escaped(warning));
  for (const int index : verdicts.single_claims) {
    const ClaimVerdict& claim = verdicts.claims[index];
    const std::string reason = markdown_escaped(claim.why);
    if (claim.outcome == Outcome::kWrong) {
      wrong.add(reason);  // without a title, as all claims of a wrong arm share it
    } else if (!reason.empty()) {
      (claim.outcome == Outcome::kNegative ? negative : why)
          .add(claim_title(claim) + ": " + reason);
    }
    for (const std::string& note : claim.notes) notes.add(markdown_escaped(note));
    for (const CellVerdict& cell : verdicts.cells_of(index)) {
      if (!cell.headline() || !cell.quality) continue;
      quality.add(claim_title(claim) + (cell.quality->synthetic ? " (synthetic weights): " : ": ") +
                  markdown_escaped(quality_text(*cell.quality)));
    }
  }
  return wrong.text() + negative.text() + why.text() + coverage.text() + notes.text() +
         quality.text();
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

std::string proofs_section(const Run& run) {
  Section proofs("Proofs");
  for (const auto& [id, arm] : run.arms) {
    if (arm.variant.empty()) continue;  // it only lent its engine
    const auto exactness_at = [&, &name = id, usual = arm.exactness](Level level) {
      return requantizes(run, name, level) ? Exactness::kRequantized
                                           : std::min(usual, Exactness::kReordered);
    };
    proofs.add(code_span(id) + ": " + proof_words(proof_of(run, id), exactness_at(Level::kKernel)));
    if (!run.proofs.contains(arm.matrix_variant)) continue;
    proofs.add(code_span(id) + " from gemm up: " +
               proof_words(matrix_proof_of(run, id), exactness_at(Level::kGemm)));
  }
  return proofs.text();
}

// An item for each way in which arms were built.
std::string compilers_section(const Run& run) {
  std::map<std::string, std::vector<std::string>> arms_by_build;
  for (const auto& [id, arm] : run.arms) {
    std::string build = markdown_escaped(arm.build);
    if (!arm.compiler.empty())
      build += (build.empty() ? "" : "; ") + markdown_escaped(arm.compiler);
    if (!arm.flags.empty()) build += " " + code_span(arm.flags);
    if (!build.empty()) arms_by_build[build].push_back(code_span(id));
  }
  Section compilers("Compilers");
  for (const auto& [build, arms] : arms_by_build)
    compilers.add(fmt::format("{}: {}", fmt::join(arms, ", "), build));
  return compilers.text();
}

std::string details(const Run& run, const Verdicts& verdicts) {
  Section workloads("Workloads"), paths("Paths taken"), controls("A/A controls");
  for (const CellVerdict& cell : verdicts.cells) {
    if (!cell.headline() || !cell.ratio) continue;
    const Workload& w = cell.workload;
    workloads.add(
        markdown_escaped(fmt::format("{} {}: {}", w.format, name_of(w.level()), label(w))));
    for (const auto& [arm, path] : {std::pair(cell.baseline, cell.baseline_result->path),
                                    std::pair(cell.candidate, cell.candidate_result->path)}) {
      if (path)
        paths.add(fmt::format("{}, {} {}: {}", code_span(arm), name_of(w.level()), name_of(w.phase),
                              markdown_escaped(*path)));
    }
  }
  for (const CellVerdict& control : verdicts.controls) {
    controls.add(fmt::format("{} {}: {} {}", name_of(control.workload.level()),
                             name_of(control.workload.phase),
                             markdown_escaped(verdict_text(control)), interval_text(control)));
  }
  return "\n<details><summary>Workloads, compilers, proofs and controls</summary>\n" +
         workloads.text() + compilers_section(run) + paths.text() + proofs_section(run) +
         controls.text() + "\n</details>\n\n";
}

std::string heading(const Run& run) {
  return fmt::format(
      "### tierbench: {} on {}{}\n\n{}; tierbench {}. Each ratio is the baseline's time over the "
      "candidate's, with its 95% interval over {}.\n\n",
      markdown_escaped(run_title(run)), markdown_escaped(run.machine.cpu),
      run.complete ? "" : " (unfinished)", machine_words(run.machine),
      markdown_escaped(run.version), passes_text(run));
}

}  // namespace

std::string machine_words(const Machine& machine) {
  const auto between = [](const char* before, const std::string& text, const char* after) {
    return text.empty() ? text : before + text + after;
  };
  return markdown_escaped(fmt::format("{}{}{} cores{}{}", machine.emulated ? "emulated " : "",
                                      between("", machine.microarchitecture, ", "), machine.cores,
                                      between(" under ", machine.hypervisor, ""),
                                      between(", ", machine.os, "")));
}

// A block, since a code span cannot hold every character of a command as it is.
std::string reproduction(const Run& run) {
  std::string fence = "```";
  while (run.command.find(fence) != std::string::npos) fence += '`';
  const std::string seed = run.self_check ? "" : fmt::format(" --seed {}", run.seed);
  return fmt::format("Reproduce with\n\n{0}sh\n{1}{2}\n{0}\n", fence, run.command, seed);
}

std::string markdown_text(const Run& run, const Verdicts& verdicts) {
  if (run.review) return review_markdown(run, verdicts);
  return heading(run) + targets_markdown(run, verdicts) + sentences(run, verdicts) +
         survival_table(verdicts) + remarks(run, verdicts) + details(run, verdicts) +
         reproduction(run);
}

}  // namespace tb
