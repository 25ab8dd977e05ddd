#include "results/markdown.h"

#include <fmt/core.h>

#include <set>

#include "results/evidence.h"
#include "results/summary.h"

namespace tb {
namespace {

// Names come from scenarios and files, and must stay text.
std::string escaped(std::string_view text) {
  std::string result;
  for (const char c : text) {
    if (std::string_view("\\`*_[]<>|&~@#!").find(c) != std::string_view::npos) result += '\\';
    result += c == '\n' || c == '\r' ? ' ' : c;
  }
  return result;
}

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
    levels[cell.claim].at(static_cast<size_t>(cell.workload.level)) =
        escaped(verdict_text(cell)) +
        (cell.ratio ? " " + interval_text(cell) + "<br>" + speeds_text(cell) : "");
  }
  std::string text = "| Claim | Outcome | kernel | gemm | model |\n|---|---|---|---|---|\n";
  for (size_t i = 0; i < levels.size(); ++i) {
    text += fmt::format("| {} | **{}** | {} | {} | {} |\n", claim_title(verdicts.claims[i]),
                        outcome_text(verdicts.claims[i]), levels[i][0], levels[i][1], levels[i][2]);
  }
  return text;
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

std::vector<std::string> reasons(const Verdicts& verdicts, bool negative) {
  std::vector<std::string> items;
  for (const ClaimVerdict& claim : verdicts.claims) {
    if ((claim.outcome == Outcome::kNegative) == negative && !claim.why.empty()) {
      items.push_back(claim_title(claim) + ": " + escaped(claim.why));
    }
  }
  return items;
}

std::string proof_item(const Run& run, const std::string& id, const ArmInfo& arm) {
  const Json& proof = proof_of(run, id);
  const std::string status = proof.value("status", "not_run");
  if (status != "pass")
    return fmt::format("{}: {}: {}", code_span(id), escaped(status),
                       escaped(proof.value("reason", "")));
  std::string text = fmt::format("{}: {}, {} parity passed", code_span(id), name_of(arm.exactness),
                                 escaped(proof.value("how", "")));
  if (proof.value(Json::json_pointer("/trace/traced"), false)) {
    const Json& tile = proof.at("trace").at("tile");
    text += fmt::format("; {:.1f} instructions per 32 weights, up to {}",
                        tile.value("instructions_per_32_weights", 0.0),
                        escaped(tile.value("highest_isa", "")));
  }
  return text + "; " + escaped(arm.compiler);
}

}  // namespace

std::string markdown_text(const Run& run, const Verdicts& verdicts) {
  std::vector<std::string> workloads;
  std::vector<std::string> quality;
  for (const CellVerdict& cell : verdicts.cells) {
    if (!cell.headline() || !cell.ratio) continue;
    workloads.push_back(escaped(fmt::format("{} {}: {}", cell.workload.format,
                                            name_of(cell.workload.level), label(cell.workload))));
    if (cell.quality) {
      quality.push_back(claim_title(verdicts.claims[cell.claim]) +
                        (cell.quality->synthetic ? " (synthetic weights): " : ": ") +
                        escaped(quality_text(*cell.quality)));
    }
  }
  std::vector<std::string> controls;
  controls.reserve(verdicts.controls.size());
  for (const CellVerdict& control : verdicts.controls) {
    controls.push_back(fmt::format("{} {}: {} {}", name_of(control.workload.level),
                                   name_of(control.workload.phase), escaped(verdict_text(control)),
                                   interval_text(control)));
  }
  std::vector<std::string> proofs;
  proofs.reserve(run.arms.size());
  for (const auto& [id, arm] : run.arms) proofs.push_back(proof_item(run, id, arm));

  return fmt::format(
             "### tierbench: {} on {}{}\n\n{} cores, {}. Each ratio is the baseline's time over "
             "the "
             "candidate's, with its 95% interval over {} passes.\n\n",
             escaped(run.name), escaped(run.machine.value("cpu", "")),
             run.complete ? "" : " (unfinished)", run.machine.value("cores", 0),
             escaped(run.machine.value("os", "")), run.plan.passes) +
         survival_table(verdicts) + bullet_section("Negative results", reasons(verdicts, true)) +
         bullet_section("Why", reasons(verdicts, false)) + bullet_section("Quality", quality) +
         "\n<details><summary>Workloads, proofs and controls</summary>\n" +
         bullet_section("Workloads", workloads) + bullet_section("Proofs", proofs) +
         bullet_section("A/A controls", controls) + "\n</details>\n\nReproduce with " +
         code_span(fmt::format("{} --seed {}", run.command, run.seed)) + "\n";
}

}  // namespace tb
