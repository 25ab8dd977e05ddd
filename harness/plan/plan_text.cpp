#include "plan/plan_text.h"

#include <fmt/format.h>
#include <algorithm>
#include <set>
#include "judge/evidence.h"
#include "plan/archive.h"
#include "plan/steps.h"
#include "records/run_json.h"

namespace tb {

std::string plan_outline(const Run& run) {
  std::set<std::string> omissions;
  for (const Claim& claim : run.plan.claims) {
    for (const Comparison& comparison : claim.comparisons) {
      if (comparison.skipped.empty()) continue;
      const Workload& workload = run.plan.workload(comparison);
      omissions.insert(fmt::format("Will not run {} {}: {}\n", workload.format, label(workload),
                                   comparison.skipped));
    }
  }
  std::string text;
  for (const std::string& line : omissions) text += line;
  for (const std::string& line : known_dead_ends(run)) text += line + "\n";
  for (const std::string& warning : run.warnings) text += "Warning: " + warning + "\n";
  const auto cells =
      std::ranges::count_if(run.plan.cells, [](const Cell& cell) { return !cell.arms.empty(); });
  return text + fmt::format("{} in {} passes: about {} and {} of memory\n", counted(cells, "cell"),
                            run.plan.passes, format_duration(estimated_seconds(run)),
                            format_bytes(run.plan.peak_bytes()));
}

std::string plan_text(const Run& run, const ProofCost& proofs) {
  std::string text;
  for (const Cell& cell : run.plan.cells) {
    if (cell.arms.empty()) continue;
    const double seconds =
        cell.estimated_seconds * (cell.passes > 0 ? cell.passes : run.plan.passes) +
        cell.estimated_quality_seconds;
    text += fmt::format("{:7}{:7}{:>2} arms {:>12} {:>8}  {}\n", name_of(cell.workload.level()),
                        cell.workload.format, cell.arms.size(), format_duration(seconds),
                        format_bytes(cell.estimated_bytes), label(cell.workload));
  }
  for (const auto& [id, arm] : run.arms) {
    if (!arm.unavailable.empty()) text += fmt::format("Will not run {}: {}\n", id, arm.unavailable);
    if (const std::string failure = failed_proof(run, id); !failure.empty())
      text += fmt::format("Will not run: {}\n", failure);
  }
  if (proofs.proofs > 0) {
    text +=
        fmt::format("{} of builds, {} of them cached: about {}\n", counted(proofs.proofs, "proof"),
                    proofs.cached, format_duration(proofs.seconds));
  }
  return text + plan_outline(run);
}

Json plan_json(const Run& run, const ProofCost& proofs) {
  Json json = {{"estimated_seconds", estimated_seconds(run) + proofs.seconds},
               {"estimated_bytes", run.plan.peak_bytes()}};
  json["proofs"] = {
      {"count", proofs.proofs}, {"cached", proofs.cached}, {"estimated_seconds", proofs.seconds}};
  if (run.review) json["review"] = *run.review;
  to_json(json, run.plan);
  return json;
}

}  // namespace tb
