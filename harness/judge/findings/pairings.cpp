#include "judge/findings/pairings.h"

#include <fmt/format.h>

#include <algorithm>

#include "judge/evidence.h"
#include "judge/rules.h"

namespace tb {
namespace {

ArmSource source_of(const Run& run, const std::string& id) {
  return {run.arms.at(id).id.without_mode(kRepacked).text(), run.arms.at(id).source_hash};
}

// A source that was wrong on any machine is trusted on none.
std::set<ArmSource> wrong_sources(std::span<const StoredRun> runs) {
  std::set<ArmSource> wrong;
  for (const StoredRun& stored : runs) {
    const Evidence evidence(stored.run);
    for (const auto& [id, arm] : stored.run.arms) {
      if (!why_wrong(evidence, id).empty()) wrong.insert(source_of(stored.run, id));
    }
  }
  return wrong;
}

std::set<int> headline_cells_of(const Run& run) {
  std::set<int> cells;
  for (const Claim& claim : run.plan.claims) {
    if (is_same_arm(run, claim.baseline, claim.candidate)) continue;
    for (const Comparison& each : claim.comparisons) {
      if (each.headline()) cells.insert(each.cell);
    }
  }
  return cells;
}

size_t enter(Contest& contest, const ArmInfo& info) {
  const std::string id = info.id.without_mode(kRepacked).text();
  std::vector<Contender>& contenders = contest.contenders;
  const auto known = std::ranges::find_if(contenders, [&](const Contender& each) {
    return each.id == id && each.info->source_hash == info.source_hash &&
           each.info->compiler == info.compiler && each.info->build == info.build;
  });
  if (known != contenders.end()) return known - contenders.begin();
  contenders.push_back(
      {id, &info, !info.own_engine && !info.by_token && info.id.slower_percent == 0});
  contest.meetings.emplace_back();
  return contenders.size() - 1;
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
               const std::map<int, size_t>& contenders_by_place) {
  const Cell& cell = stored.run.plan.cells[index];
  const double minimum_effect = stored.run.scenario(cell.scenario).minimum_effect;
  const double error = noise_of(cell.scenario, cell.workload.level(), stored.verdicts.controls);
  for (const auto& [place, arm] : contenders_by_place) {
    for (const auto& [rival_place, rival] : contenders_by_place) {
      if (rival_place >= place ||
          is_same_arm(stored.run, cell.arms[place].id, cell.arms[rival_place].id))
        continue;
      const auto ratio = ratio_over_passes(evidence.log_ratios(index, rival_place, place));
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
  // An arm that failed its proof has a claim, but is in no cell.
  for (const ClaimVerdict& claim : stored.verdicts.claims) {
    if (is_same_arm(run, claim.baseline, claim.candidate)) continue;
    for (const std::string& id : {claim.baseline, claim.candidate}) {
      if (wrong.contains(source_of(run, id)))
        contests[{stored.machine, claim.format, claim.phase}].wrong.insert(source_of(run, id));
    }
  }
  for (const int index : headline_cells_of(run)) {
    const Cell& cell = run.plan.cells[index];
    if (cell.arms.empty() || cell.workload.op() != nullptr ||
        evidence.failure(index, -1) != nullptr)
      continue;
    Contest& contest = contests[{stored.machine, cell.workload.format, cell.workload.phase}];
    std::map<int, size_t> contenders_by_place;
    for (int place = 0; place < std::ssize(cell.arms); ++place) {
      const std::string& id = cell.arms[place].id;
      if (cell.arms[place].instance == Instance::kOwn && !wrong.contains(source_of(run, id)))
        contenders_by_place[place] = enter(contest, run.arms.at(id));
    }
    pair_arms(contest, stored, evidence, index, contenders_by_place);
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

std::string contender_name(const Contest& contest, size_t arm) {
  const Contender& contender = contest.contenders[arm];
  if (contender.outdated) return contender.id + " (an earlier source)";
  const auto namesakes = std::ranges::count_if(contest.contenders, [&](const Contender& each) {
    return each.id == contender.id && !each.outdated;
  });
  return namesakes > 1 ? fmt::format("{} ({})", contender.id, contender.info->compiler)
                       : contender.id;
}

std::map<ContestKey, Contest> contests_in(std::span<const StoredRun> runs) {
  const std::set<ArmSource> wrong = wrong_sources(runs);
  std::map<ContestKey, Contest> contests;
  std::map<MachineName, std::map<std::string, std::string>> latest_hashes;
  for (const StoredRun& stored : runs) {
    add_run(contests, stored, wrong);
    for (const auto& [id, arm] : stored.run.arms) {
      latest_hashes[stored.machine][source_of(stored.run, id).first] = arm.source_hash;
    }
  }
  for (auto& [key, contest] : contests) {
    for (Contender& contender : contest.contenders) {
      contender.outdated = latest_hashes[key.machine][contender.id] != contender.info->source_hash;
    }
  }
  return contests;
}

}  // namespace tb
