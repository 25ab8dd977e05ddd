// Findings that are too many for one screen: their counts, and a line for as many as fit.
#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "render/findings.h"
#include "render/summary.h"

namespace tb {
namespace {

constexpr size_t kMostMachinesShown = 6;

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
  return fmt::format("  {:10}{:7}{:20}{:8}{} vs {}\n", finding.outcome(),
                     cell != nullptr ? name_of(cell->workload.level()) : "",
                     cell != nullptr ? verdict_text(*cell) : "", name_of(claim.phase),
                     claim.candidate, text_within(claim.format, baseline));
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

}  // namespace

std::string brief_findings_text(const Findings& findings, size_t lines) {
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

}  // namespace tb
