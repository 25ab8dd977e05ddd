#include "findings/pairings.h"

#include <fmt/core.h>

#include <algorithm>

#include "arms/arm_text.h"
#include "findings/arm_names.h"
#include "results/evidence.h"
#include "results/rules.h"

namespace tb {
namespace {

ArmSource source_of(const Run& run, const std::string& id) {
  return {without_repacking(id), run.arms.at(id).source_hash};
}

// A source that was wrong on any machine is trusted on none.
std::set<ArmSource> wrong_sources(std::span<const StoredRun> runs) {
  std::set<ArmSource> wrong;
  for (const StoredRun& stored : runs) {
    const Run& run = stored.run;
    for (const auto& [id, arm] : run.arms) {
      if (!failed_proof(run, id).empty()) wrong.insert(source_of(run, id));
    }
    for (const CellFailure& crash : run.records.failures) {
      if (crash.arm >= 0)
        wrong.insert(source_of(run, run.plan.cells[crash.cell].arms[crash.arm].id));
    }
    for (const CellVerdict& cell : stored.verdicts.cells) {
      if (cell.verdict != Verdict::kWrong) continue;
      wrong.insert(source_of(run, cell.blames_baseline() ? cell.baseline : cell.candidate));
    }
  }
  return wrong;
}

std::set<int> headline_cells_of(const Plan& plan) {
  std::set<int> cells;
  for (const Claim& claim : plan.claims) {
    if (is_same_arm(claim.baseline, claim.candidate)) continue;
    for (const Comparison& each : claim.comparisons) {
      if (each.headline()) cells.insert(each.cell);
    }
  }
  return cells;
}

size_t enter(Contest& contest, const std::string& seat_id, const ArmInfo& info) {
  const std::string id = without_repacking(seat_id);
  std::vector<Entrant>& entrants = contest.entrants;
  const auto known = std::ranges::find_if(entrants, [&](const Entrant& each) {
    return each.id == id && each.info->source_hash == info.source_hash &&
           each.info->compiler == info.compiler && each.info->build == info.build;
  });
  if (known != entrants.end()) return known - entrants.begin();
  const bool ggml = !info.build.empty() || id.find("ggml:") != std::string::npos;
  entrants.push_back({id, &info, !ggml && !info.by_token && planted_slowdown(id) == 0});
  contest.meetings.emplace_back();
  return entrants.size() - 1;
}

// Pairings arrive oldest first.
void record_pairing(Contest& contest, Pairing pairing) {
  Meetings& meetings = contest.meetings[pairing.arm][pairing.rival];
  pairing.ever_won = pairing.verdict == Verdict::kWin;
  pairing.ever_lost = pairing.verdict == Verdict::kLoss;
  if (const auto known = meetings.find(pairing.level()); known != meetings.end()) {
    const Pairing& old = known->second;
    if (old.verdict != Verdict::kInconclusive && pairing.verdict == Verdict::kInconclusive) return;
    pairing.ever_won = pairing.ever_won || old.ever_won;
    pairing.ever_lost = pairing.ever_lost || old.ever_lost;
  }
  meetings[pairing.level()] = pairing;
  contest.meetings[pairing.rival][pairing.arm][pairing.level()] = pairing.reversed();
}

void pair_arms(Contest& contest, const StoredRun& stored, const Evidence& evidence, int index,
               const std::map<int, size_t>& entrants_by_seat) {
  const Cell& cell = stored.run.plan.cells[index];
  const double minimum_effect = stored.run.scenario(cell.scenario).minimum_effect;
  const double error = noise_of(cell.scenario, cell.workload.level, stored.verdicts.controls);
  for (const auto& [seat, arm] : entrants_by_seat) {
    for (const auto& [rival_seat, rival] : entrants_by_seat) {
      if (rival_seat >= seat || is_same_arm(cell.arms[seat].id, cell.arms[rival_seat].id)) continue;
      const auto ratio = ratio_over_passes(evidence.log_ratios(index, rival_seat, seat));
      if (!ratio) continue;
      Verdict verdict = verdict_for(*ratio, minimum_effect);
      if (error > 0) verdict = verdict_under_noise(verdict, ratio->value, error);
      record_pairing(contest, {arm, rival, *ratio, verdict, &cell.workload, &stored});
    }
  }
}

void add_run(std::map<ContestKey, Contest>& contests, const StoredRun& stored,
             const std::set<ArmSource>& wrong) {
  const Run& run = stored.run;
  const Evidence evidence(run);
  // An arm that failed its proof has a claim, but no seat in any cell.
  for (const ClaimVerdict& claim : stored.verdicts.claims) {
    if (is_same_arm(claim.baseline, claim.candidate)) continue;
    for (const std::string& id : {claim.baseline, claim.candidate}) {
      if (wrong.contains(source_of(run, id)))
        contests[{stored.machine, claim.format, claim.phase}].wrong.insert(source_of(run, id));
    }
  }
  for (const int index : headline_cells_of(run.plan)) {
    const Cell& cell = run.plan.cells[index];
    if (cell.arms.empty() || evidence.failure(index, -1) != nullptr) continue;
    Contest& contest = contests[{stored.machine, cell.workload.format, cell.workload.phase}];
    std::map<int, size_t> entrants_by_seat;
    for (int seat = 0; seat < std::ssize(cell.arms); ++seat) {
      const std::string& id = cell.arms[seat].id;
      if (cell.arms[seat].seat == Seat::kOwn && !wrong.contains(source_of(run, id)))
        entrants_by_seat[seat] = enter(contest, id, run.arms.at(id));
    }
    pair_arms(contest, stored, evidence, index, entrants_by_seat);
  }
}

}  // namespace

Pairing Pairing::reversed() const {
  Pairing other = *this;
  std::swap(other.arm, other.rival);
  other.ratio = {1 / ratio.value, 1 / ratio.high, 1 / ratio.low};
  std::swap(other.ever_won, other.ever_lost);
  if (verdict == Verdict::kWin) other.verdict = Verdict::kLoss;
  if (verdict == Verdict::kLoss) other.verdict = Verdict::kWin;
  return other;
}

std::string entrant_name(const Contest& contest, size_t arm) {
  const Entrant& entrant = contest.entrants[arm];
  if (entrant.outdated) return entrant.id + " (an earlier source)";
  const auto namesakes = std::ranges::count_if(contest.entrants, [&](const Entrant& each) {
    return each.id == entrant.id && !each.outdated;
  });
  return namesakes > 1 ? fmt::format("{} ({})", entrant.id, entrant.info->compiler) : entrant.id;
}

std::map<ContestKey, Contest> contests_in(std::span<const StoredRun> runs) {
  const std::set<ArmSource> wrong = wrong_sources(runs);
  std::map<ContestKey, Contest> contests;
  std::map<MachineName, std::map<std::string, std::string>> latest_hashes;
  for (const StoredRun& stored : runs) {
    add_run(contests, stored, wrong);
    for (const auto& [id, arm] : stored.run.arms) {
      latest_hashes[stored.machine][without_repacking(id)] = arm.source_hash;
    }
  }
  for (auto& [key, contest] : contests) {
    for (Entrant& entrant : contest.entrants) {
      entrant.outdated = latest_hashes[key.machine][entrant.id] != entrant.info->source_hash;
    }
  }
  return contests;
}

}  // namespace tb
