#include "judge/findings/dead_ends.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "judge/figures.h"
#include "judge/findings/findings.h"

namespace tb {
namespace {

bool same_source(const Run& now, const std::string& id, const Run& then,
                 const std::string& old_id) {
  const ArmInfo& arm = now.arms.at(id);
  const ArmInfo& old = then.arms.at(old_id);
  ArmId recompiled = old.id;
  recompiled.compiler = arm.id.compiler;
  return !arm.source_hash.empty() && arm.source_hash == old.source_hash && arm.build == old.build &&
         arm.id == recompiled;
}

bool compares_compilers(const Run& run, const std::string& baseline, const std::string& candidate) {
  return run.arms.at(baseline).compiler != run.arms.at(candidate).compiler;
}

bool repeats(const Run& planned, const Claim& claim, const Finding& finding) {
  const Run& then = finding.stored->run;
  const ClaimVerdict& old = *finding.claim;
  const Workload& deepest = planned.plan.workload(claim.comparisons.back());
  const bool other_op =
      deepest.op() != nullptr && (op_name(deepest) != old.op || deepest.format != old.format);
  if (claim.phase != old.phase || other_op ||
      !same_source(planned, claim.baseline, then, old.baseline) ||
      !same_source(planned, claim.candidate, then, old.candidate)) {
    return false;
  }
  // Where the arms' compilers differ, they are part of the claim.
  const bool about_compilers = compares_compilers(planned, claim.baseline, claim.candidate) ||
                               compares_compilers(then, old.baseline, old.candidate);
  return !about_compilers || (claim.baseline == old.baseline && claim.candidate == old.candidate);
}

bool overturns(const Finding& later, const Finding& negative) {
  const Level level = negative.stop()->workload.level();
  return std::ranges::any_of(later.cells, [&](const CellVerdict* cell) {
    return cell->verdict == Verdict::kWin && cell->workload.level() >= level &&
           !cell->has_flag("same_code");
  });
}

std::string compiler_remark(const Run& planned, const Claim& claim, const Finding& finding) {
  for (const auto& [id, old_id] : {std::pair(claim.candidate, finding.claim->candidate),
                                   std::pair(claim.baseline, finding.claim->baseline)}) {
    const std::string& now = planned.arms.at(id).compiler;
    const std::string& then = finding.stored->run.arms.at(old_id).compiler;
    if (now != then) return fmt::format(", though built with {} and not {}", then, now);
  }
  return {};
}

std::string dead_end_sentence(const Run& planned, const Claim& claim, const Finding& finding) {
  const CellVerdict& stop = *finding.stop();
  const std::string& why = finding.claim->why;
  return fmt::format(
      "{} vs {}, {}, is already a negative result on this CPU with the same kernel sources{}: "
      "{} at {}{}; see {}",
      claim.candidate, claim.baseline, name_of(claim.phase),
      compiler_remark(planned, claim, finding), verdict_text(stop), name_of(stop.workload.level()),
      why.empty() ? "" : " (" + why + ")", finding.stored->folder.string());
}

}  // namespace

std::vector<std::string> dead_ends_in(std::span<const StoredRun> runs, const Run& planned) {
  const MachineName machine = name_machine(planned.machine);
  std::vector<Finding> history = search_findings(runs, {}).found;
  std::erase_if(history, [&](const Finding& each) { return each.stored->machine != machine; });
  std::ranges::sort(history, {},
                    [](const Finding& each) { return std::pair(each.stored, each.claim); });

  std::vector<std::string> sentences;
  std::set<std::tuple<std::string, std::string, Phase>> told;  // scenarios may share a claim
  for (const Claim& claim : planned.plan.claims) {
    const Finding* standing = nullptr;
    for (const Finding& finding : history) {
      if (!repeats(planned, claim, finding)) continue;
      if (finding.claim->negative) {
        standing = &finding;
      } else if (standing != nullptr && overturns(finding, *standing)) {
        standing = nullptr;
      }
    }
    if (standing != nullptr && told.emplace(claim.baseline, claim.candidate, claim.phase).second) {
      sentences.push_back(dead_end_sentence(planned, claim, *standing));
    }
  }
  return sentences;
}

}  // namespace tb
