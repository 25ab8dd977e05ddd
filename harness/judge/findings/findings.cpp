#include "judge/findings/findings.h"

#include <algorithm>

namespace tb {
namespace {

// Kernel and tier must be those of one arm.
bool has_wanted_arm(const Query& query, const Run& run, const ClaimVerdict& claim) {
  return std::ranges::any_of(std::array{&claim.candidate, &claim.baseline}, [&](const auto* id) {
    const auto named = [&](const std::string& typed) {
      return names_kernel(typed, run.arms.at(*id).id);
    };
    return (query.kernels.empty() || std::ranges::any_of(query.kernels, named)) &&
           (query.tiers.empty() || is_among(run.arms.at(*id).tier, query.tiers));
  });
}

bool has_wanted_verdict(const Query& query, const Finding& finding) {
  const auto wanted = [&](const CellVerdict* cell) {
    return is_among(name_of(cell->verdict), query.verdicts);
  };
  return query.verdicts.empty() || is_among(finding.outcome(), query.verdicts) ||
         (finding.claim->negative && is_among("negative", query.verdicts)) ||
         std::ranges::any_of(finding.cells, wanted);
}

std::vector<Finding> claims_of(const StoredRun& stored, const Query& query) {
  std::vector<Finding> claims;
  claims.reserve(stored.verdicts.claims.size());
  for (const ClaimVerdict& claim : stored.verdicts.claims) claims.push_back({&stored, &claim});
  for (const CellVerdict& cell : stored.verdicts.cells) {
    Finding& finding = claims[cell.claim];
    const bool wanted = finding.claim->outcome != Outcome::kNotRun &&
                        is_among(name_of(cell.verdict), query.verdicts);
    if (cell.headline() || wanted) finding.cells.push_back(&cell);
  }
  for (const TargetVerdict& target : stored.verdicts.targets) {
    for (const Rival& rival : target.rivals) {
      const CellVerdict& cell = stored.verdicts.cells[rival.cell];
      Finding& finding = claims[cell.claim];
      if (rival.retired && finding.claim->outcome == Outcome::kOpen && &cell == finding.stop()) {
        finding.retired = true;
      }
    }
  }
  return claims;
}

}  // namespace

const CellVerdict* Finding::stop() const {
  const auto found = std::ranges::find_if(cells, [](const CellVerdict* cell) {
    return cell->headline() && cell->verdict != Verdict::kWin && !cell->has_flag("same_code");
  });
  return found == cells.end() ? nullptr : *found;
}

std::string Finding::outcome() const {
  return retired ? std::string(kRetired) : name_of(claim->outcome);
}

std::string Finding::why() const {
  return retired ? claim->baseline + " was clearly slower than another rival, and retired early"
                 : claim->why;
}

Findings search_findings(std::span<const StoredRun> runs, const Query& query) {
  Findings findings;
  for (const StoredRun& stored : runs) {
    if (!query.accepts(stored.machine)) continue;
    for (Finding& finding : claims_of(stored, query)) {
      const ClaimVerdict& claim = *finding.claim;
      if (is_same_arm(stored.run, claim.baseline, claim.candidate) ||
          !query.accepts(claim.format, claim.phase) || !has_wanted_arm(query, stored.run, claim) ||
          !has_wanted_verdict(query, finding)) {
        continue;
      }
      if (claim.outcome == Outcome::kNotRun && query.verdicts.empty()) {
        ++findings.not_run;
      } else {
        findings.found.push_back(std::move(finding));
      }
    }
  }
  std::ranges::sort(findings.found, {}, [](const Finding& finding) {
    const ClaimVerdict& claim = *finding.claim;
    return std::tie(finding.stored->machine, claim.format, claim.candidate, claim.baseline,
                    claim.phase, finding.stored, finding.claim);
  });
  return findings;
}

}  // namespace tb
