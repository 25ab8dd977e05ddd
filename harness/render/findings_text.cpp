#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "render/findings.h"
#include "render/summary.h"

namespace tb {
namespace {

std::string indented(std::string_view text) { return fmt::format("{:12}{}\n", "", text); }

const char* caution(const StoredRun& stored) {
  return stored.checked() ? "" : " (outputs not checked)";
}

std::string run_text(const StoredRun& stored) {
  return stored.folder.string() + (stored.run.complete ? "" : " (unfinished)") + caution(stored);
}

// Empty while the machine stays the same.
std::string machine_heading(const MachineName& machine, const MachineName*& previous) {
  const MachineName* before = std::exchange(previous, &machine);
  if (before != nullptr && *before == machine) return {};
  const bool namesake = before != nullptr && before->label() == machine.label();
  return fmt::format("{}== {}{}\n", before != nullptr ? "\n" : "", machine.label(),
                     namesake ? fmt::format(", with {}", fmt::join(machine.tiers, ", ")) : "");
}

std::string finding_text(const Finding& finding) {
  const ClaimVerdict& claim = *finding.claim;
  std::string text = fmt::format("  {:10}{}\n", name_of(claim.phase),
                                 finding.retired ? "RETIRED" : outcome_text(claim));
  for (const CellVerdict* cell : finding.cells) {
    if (claim.outcome == Outcome::kNotRun) break;
    const std::string detail = cell->ratio ? label(cell->workload) : cell->reason;
    text += indented(fmt::format("{:8}{:20}{:16}{}{}", name_of(cell->workload.level()),
                                 verdict_text(*cell), interval_text(*cell), detail,
                                 cell->headline() ? "" : " (along " + cell->axis + ")"));
  }
  if (!finding.why().empty()) text += indented("why: " + finding.why());
  if (!claim.dominated_by.empty()) text += indented("dominated by " + claim.dominated_by);
  return text + indented("run: " + run_text(*finding.stored));
}

const CellVerdict* deepest_timed(const Finding& finding) {
  const CellVerdict* found = nullptr;
  for (const CellVerdict* cell : finding.cells) {
    if (cell->headline() && (cell->ratio || cell->verdict == Verdict::kWrong)) found = cell;
  }
  return found;
}

std::string brief_line(const Finding& finding) {
  const ClaimVerdict& claim = *finding.claim;
  const CellVerdict* cell = deepest_timed(finding);
  const ArmId& baseline = finding.stored->run.arms.at(claim.baseline).id;
  return fmt::format("  {:10}{:7}{:20}{:8}{} vs {}{}\n", finding.outcome(),
                     cell != nullptr ? name_of(cell->workload.level()) : "",
                     cell != nullptr ? verdict_text(*cell) : "", name_of(claim.phase),
                     claim.candidate, text_within(claim.format, baseline),
                     caution(*finding.stored));
}

std::string machine_findings(std::vector<const Finding*> own, size_t room) {
  std::map<std::string, size_t> outcomes;
  for (const Finding* finding : own) ++outcomes[finding->outcome()];
  std::vector<std::string> counts;
  counts.reserve(outcomes.size());
  for (const auto& [outcome, count] : outcomes)
    counts.push_back(fmt::format("{} {}", count, outcome));
  std::string text =
      fmt::format("== {}: {}\n", own.front()->stored->machine.label(), fmt::join(counts, ", "));
  std::ranges::sort(own, std::greater(), [first = own.front()](const Finding* finding) {
    const CellVerdict* cell = deepest_timed(*finding);
    return std::tuple(!finding->retired,
                      cell != nullptr ? static_cast<int>(cell->workload.level()) : -1,
                      finding->stored, first - finding);
  });
  const size_t shown = own.size() <= room ? own.size() : room - 1;
  for (const Finding* finding : std::span(own).first(shown)) text += brief_line(*finding);
  if (shown < own.size()) text += fmt::format("  and {} more\n", own.size() - shown);
  return text + "\n";
}

// For findings that are too many for one screen: their counts, and as many as fit in `lines`.
std::string brief_findings_text(const Findings& findings, size_t lines) {
  constexpr size_t kMostMachinesShown = 6;
  std::vector<std::vector<const Finding*>> machines;
  for (const Finding& finding : findings.found) {
    if (machines.empty() || machines.back().front()->stored->machine != finding.stored->machine)
      machines.emplace_back();
    machines.back().push_back(&finding);
  }
  const size_t shown = std::min(machines.size(), kMostMachinesShown);
  std::string text;
  for (const auto& own : std::span(machines).first(shown)) {
    // Beside its findings a machine has a heading and an empty line, and the text has two more.
    text += machine_findings(own, (lines - 2) / shown - 2);
  }
  if (shown < machines.size())
    text += fmt::format("and {}\n", counted(machines.size() - shown, "more CPU"));
  return text +
         "Deepest and newest first. --all prints everything; --cpu, --format, --kernel and "
         "--verdict narrow it.\n";
}

std::string recommendation_text(const Recommendation& result, bool from_archive) {
  constexpr size_t kRivalsShown = 3;
  std::string text = fmt::format("  {:10}", name_of(result.key.phase));
  text += result.variant.empty()
              ? "none\n"
              : fmt::format("{} ({}{}), decided at {}\n", result.variant,
                            result.variant == result.dispatched ? "best, " : "",
                            name_of(result.info.exactness), name_of(result.level));
  const auto shown =
      std::span(result.evidence).first(std::min(kRivalsShown, result.evidence.size()));
  for (const auto& [rival, pairing] : shown) {
    text += indented(fmt::format("{:8}{:.2f}x {} [{:.2f}, {:.2f}] vs {}{}",
                                 name_of(pairing.level()), pairing.ratio.value,
                                 name_of(pairing.verdict), pairing.ratio.low, pairing.ratio.high,
                                 rival, from_archive ? ", in " + run_text(*pairing.stored) : ""));
  }
  if (const size_t more = result.evidence.size() - shown.size(); more > 0) {
    text += indented(fmt::format("and {}, which --json lists", counted(more, "more rival")));
  }
  for (const std::string& note : result.notes) text += indented("note: " + note);
  if (result.unsettled.size() > 1) text += indented("unsettled: " + some_of(result.unsettled));
  return text;
}

}  // namespace

std::string findings_text(const Findings& findings, const Archive& archive, bool everything) {
  std::string text;
  const MachineName* machine = nullptr;
  std::string pair;
  for (const Finding& finding : findings.found) {
    const std::string heading = machine_heading(finding.stored->machine, machine);
    const std::string title = finding.claim->candidate + " vs " + finding.claim->baseline;
    if (std::exchange(pair, title) != title || !heading.empty())
      text += heading + "\n" + title + "\n";
    text += finding_text(finding);
  }
  if (!text.empty()) text += "\n";
  if (!everything && std::cmp_greater_equal(std::ranges::count(text, '\n'), kScreenLines))
    text = brief_findings_text(findings, kScreenLines - 1);
  text += fmt::format("{} in {}", counted(findings.found.size(), "finding"),
                      counted(archive.runs.size(), "run"));
  if (findings.not_run > 0) {
    text += fmt::format("; --verdict not_run lists {} that did not run",
                        counted(findings.not_run, "claim"));
  }
  return text + "\n";
}

std::string recommendations_text(std::span<const Recommendation> results, const Archive& archive,
                                 bool from_archive) {
  if (results.empty()) {
    return fmt::format("Nothing to recommend from {}\n", counted(archive.runs.size(), "run"));
  }
  std::string text;
  const MachineName* machine = nullptr;
  std::string format;
  for (const Recommendation& result : results) {
    const std::string heading = machine_heading(result.key.machine, machine);
    if (std::exchange(format, result.key.format) != result.key.format || !heading.empty()) {
      text += heading + "\n" + format + "\n";
    }
    text += recommendation_text(result, from_archive);
  }
  if (std::ranges::count(results, "", &Recommendation::variant) > 0) {
    text +=
        from_archive
            ? "\nWhere none is named, `tierbench recommend --measure` on that CPU may settle it.\n"
            : "\nWhere none is named, a larger --budget may settle it.\n";
  }
  return text;
}

}  // namespace tb
