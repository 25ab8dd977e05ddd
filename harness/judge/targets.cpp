#include "judge/targets.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <tuple>

#include "judge/retirement.h"
#include "judge/roofline.h"
#include "judge/rules.h"

namespace tb {
namespace {

Attainment attainment_of(const std::array<double, 2>& interval, double goal) {
  if (interval[0] >= goal) return Attainment::kMet;
  return interval[1] < goal ? Attainment::kMissed : Attainment::kOpen;
}

// Whether the rival has no ratio although it could run, and was never seen to be the slower.
bool leaves_doubt(const Evidence& evidence, const Verdicts& verdicts, const Goal& goal,
                  const Rival& rival) {
  const CellVerdict& cell = verdicts.cells[rival.cell];
  if (cell.ratio || (!goal.ratio && !goal.no_loss)) return false;
  const Comparison& comparison = evidence.comparison(rival.cell);
  if (!comparison.timed()) return cell.verdict == Verdict::kWrong;
  return !is_retired(evidence, comparison.cell, comparison.baseline);
}

// At a noisy level the interval is widened by the control's error.
Attainment against_rival(const Run& run, const Verdicts& verdicts, const Goal& goal,
                         const CellVerdict& cell) {
  if (!cell.interval) return Attainment::kMet;
  const double widening = 1 + noise_of(cell.scenario, cell.workload.level(), verdicts.controls);
  std::array interval = {(*cell.interval)[0] / widening, (*cell.interval)[1] * widening};
  if (cell.has_flag("same_code")) interval = {1, 1};
  if (goal.ratio) return attainment_of(interval, *goal.ratio);
  if (!goal.no_loss) return Attainment::kMet;
  if (cell.verdict == Verdict::kLoss) return Attainment::kMissed;
  return attainment_of(interval, 1 / (1 + run.scenario(cell.scenario).minimum_effect));
}

// In each pass the roof is the run's, or the one measured beside the cell if that is higher.
Attainment against_roof(const Evidence& evidence, const Roofs& roofs, TargetVerdict& target,
                        const Comparison& comparison) {
  const std::optional<double> goal = target.goal.roof_fraction;
  if (!goal) return Attainment::kMet;
  const Workload& workload = evidence.run().plan.workload(comparison);
  const BandwidthRoof of_run = regime_roof(roofs, workload);
  std::vector<double> log_fractions;
  for (const Visit* visit : evidence.visits(comparison.cell)) {
    const ArmSamples& samples = visit->arms[comparison.candidate];
    const double roof = std::max(of_run.gb_s, visit->dram_gb_s);
    if (samples.ns.empty() || samples.work.plain_bytes <= 0 || roof <= 0) continue;
    log_fractions.push_back(std::log(samples.work.plain_bytes / median(samples.ns) / roof));
  }
  const std::optional<Ratio> fraction = ratio_over_passes(log_fractions);
  if (!fraction) {
    target.reason = "its roof, or the plain size of what it reads, is unknown";
    return Attainment::kNotRun;
  }
  target.roof = name_of(workload.regime);
  target.roof_fraction = fraction->value;
  const Attainment status =
      attainment_of(target.roof_interval.emplace(std::array{fraction->low, fraction->high}), *goal);
  if (status != Attainment::kMet || !of_run.exceeded) return status;
  target.reason = "a kernel exceeds the " + target.roof + " roof, so no share of it is met";
  return Attainment::kOpen;
}

void judge_target(const Evidence& evidence, const Verdicts& verdicts, TargetVerdict& target) {
  for (const Rival& rival : target.rivals) {
    const CellVerdict& against = verdicts.cells[rival.cell];
    if (against.verdict != Verdict::kWrong || against.only_baseline_wrong) continue;
    target.status = Attainment::kMissed;
    target.reason = against.reason;
    return;
  }
  const CellVerdict& cell = verdicts.cell_of(target);
  if (!cell.candidate_result) {
    target.reason = cell.reason;
    return;
  }
  target.roof = cell.candidate_result->roof;
  target.roof_fraction = cell.candidate_result->roof_fraction;
  const Comparison& comparison = evidence.comparison(target.rivals.front().cell);
  const Work& work = evidence.samples(comparison.cell, comparison.candidate).front()->work;
  if (work.plain_bytes > 0) target.packed_size = work.bytes / work.plain_bytes;

  target.status = against_roof(evidence, verdicts.roofs, target, comparison);
  for (const Rival& rival : target.rivals) {
    if (rival.retired) continue;
    const CellVerdict& against = verdicts.cells[rival.cell];
    Attainment status = against_rival(evidence.run(), verdicts, target.goal, against);
    // A wrong rival may owe its speed to its fault.
    if (against.verdict == Verdict::kWrong && status == Attainment::kMissed)
      status = Attainment::kOpen;
    target.status = std::max(target.status, status);
    if (target.status == Attainment::kMet && leaves_doubt(evidence, verdicts, target.goal, rival)) {
      target.status = Attainment::kOpen;
      target.reason = rival.id + " has no ratio, and may be the fastest rival";
    }
  }
  if (requantizes(evidence.run(), cell.candidate, cell.workload.level())) {
    target.status = Attainment::kNotCounted;
    target.reason = cell.candidate + " is requantized, and so cannot meet a target";
  }
}

Rival rival_in(const Evidence& evidence, const Verdicts& verdicts, const CellVerdict& cell) {
  const auto index = static_cast<int>(&cell - verdicts.cells.data());
  const Comparison& comparison = evidence.comparison(index);
  const bool retired = cell.ratio && cell.passes < std::ssize(evidence.visits(comparison.cell)) &&
                       is_retired(evidence, comparison.cell, comparison.baseline);
  return {cell.baseline, index, requantizes(evidence.run(), cell.baseline, cell.workload.level()),
          retired};
}

}  // namespace

std::vector<int> claims_without_target(const Plan& plan) {
  std::set<int> claims;
  for (int claim = 0; claim < std::ssize(plan.claims); ++claim) claims.insert(claim);
  for (const Target& target : plan.targets) {
    for (const int claim : target.claims) claims.erase(claim);
  }
  return {claims.begin(), claims.end()};
}

std::vector<TargetVerdict> judge_targets(const Evidence& evidence, const Verdicts& verdicts) {
  std::vector<TargetVerdict> targets;
  std::map<std::tuple<int, std::string, Workload>, size_t> places;  // in `targets`
  for (const Target& target : evidence.run().plan.targets) {
    for (const int claim : target.claims) {
      for (const CellVerdict& cell : verdicts.cells_of(claim)) {
        const auto [place, is_new] = places.try_emplace(
            {target.claims.front(), cell.candidate, cell.workload}, targets.size());
        if (is_new) targets.push_back({target.claims.front(), target.goal});
        targets[place->second].rivals.push_back(rival_in(evidence, verdicts, cell));
      }
    }
  }
  for (TargetVerdict& target : targets) {
    std::ranges::sort(target.rivals, {}, [&](const Rival& rival) {
      const std::optional<double>& ratio = verdicts.cells[rival.cell].ratio;
      return std::tuple(!ratio, rival.retired, ratio.value_or(0), rival.cell);
    });
    judge_target(evidence, verdicts, target);
  }
  return targets;
}

std::vector<const TargetVerdict*> targets_not_met(const Verdicts& verdicts) {
  std::vector<const TargetVerdict*> targets;
  for (const Attainment status : {Attainment::kMissed, Attainment::kOpen}) {
    for (const TargetVerdict& target : verdicts.targets) {
      if (target.status == status && verdicts.cell_of(target).ratio) targets.push_back(&target);
    }
  }
  return targets;
}

int64_t tokens_to_explain(const Run& run, const CellVerdict& cell) {
  return std::min(cell.workload.tokens,
                  std::max<int64_t>(run.arms.at(cell.candidate).tile_tokens, 1));
}

}  // namespace tb
