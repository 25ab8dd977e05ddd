#include "judge/targets.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include <set>
#include "judge/retirement.h"
#include "judge/roofline.h"
#include "judge/rules.h"

namespace tb {
namespace {

Attainment attainment_of(const std::array<double, 2>& interval, double goal) {
  if (interval[0] >= goal) return Attainment::kMet;
  return interval[1] < goal ? Attainment::kMissed : Attainment::kOpen;
}

class TargetJudge {
 public:
  TargetJudge(const Evidence& evidence, const Verdicts& verdicts)
      : evidence_(evidence), run_(evidence.run()), verdicts_(verdicts) {}

  std::vector<TargetVerdict> judge_all() {
    for (const Claim& claim : run_.plan.claims) {
      for (const Comparison& comparison : claim.comparisons) comparisons_.push_back(&comparison);
    }
    for (const Target& target : run_.plan.targets) {
      for (const int claim : target.claims) {
        for (const CellVerdict& cell : verdicts_.cells_of(claim)) add_rival(target, cell);
      }
    }
    for (TargetVerdict& target : targets_) {
      std::ranges::sort(target.rivals, {}, [&](const Rival& rival) {
        const std::optional<double>& ratio = verdicts_.cells[rival.cell].ratio;
        return std::tuple(!ratio, rival.retired, ratio.value_or(0), rival.cell);
      });
      judge_one(target);
    }
    return std::move(targets_);
  }

 private:
  void add_rival(const Target& target, const CellVerdict& cell) {
    const auto index = static_cast<int>(&cell - verdicts_.cells.data());
    const Comparison& comparison = *comparisons_[index];
    const auto [place, is_new] = places_.try_emplace(
        {target.claims.front(), cell.candidate, cell.workload}, targets_.size());
    if (is_new) targets_.push_back({target.claims.front(), target.goal});
    const bool retired = cell.ratio &&
                         cell.passes < std::ssize(evidence_.visits(comparison.cell)) &&
                         is_retired(evidence_, comparison.cell, comparison.baseline);
    targets_[place->second].rivals.push_back(
        {cell.baseline, index, requantizes(run_, cell.baseline, cell.workload.level()), retired});
  }

  [[nodiscard]] std::string fault_of_candidate(const TargetVerdict& target) const {
    for (const Rival& rival : target.rivals) {
      const CellVerdict& cell = verdicts_.cells[rival.cell];
      if (cell.verdict == Verdict::kWrong && !cell.only_baseline_wrong) return cell.reason;
    }
    return {};
  }

  void judge_one(TargetVerdict& target) const {
    const CellVerdict& cell = verdicts_.cell_of(target);
    target.reason = fault_of_candidate(target);
    if (!target.reason.empty()) {
      target.status = Attainment::kMissed;
      return;
    }
    if (!cell.candidate_result) {
      target.reason = cell.reason;
      return;
    }
    target.roof = cell.candidate_result->roof;
    target.roof_fraction = cell.candidate_result->roof_fraction;
    const Comparison& comparison = *comparisons_[target.rivals.front().cell];
    const Work& work = evidence_.samples(comparison.cell, comparison.candidate).front()->work;
    if (work.plain_bytes > 0) target.packed_size = work.bytes / work.plain_bytes;

    target.status = against_roof(target, comparison);
    for (const Rival& rival : target.rivals) {
      if (rival.retired) continue;
      const CellVerdict& against = verdicts_.cells[rival.cell];
      target.status = std::max(target.status, against_rival(target.goal, against));
      if (target.status == Attainment::kMet && leaves_doubt(target.goal, rival)) {
        target.status = Attainment::kOpen;
        target.reason = rival.id + " has no ratio, and may be the fastest rival";
      }
    }
    if (requantizes(run_, cell.candidate, cell.workload.level())) {
      target.status = Attainment::kNotCounted;
      target.reason = cell.candidate + " is requantized, and so cannot meet a target";
    }
  }

  // Whether the rival has no ratio although it could run, and was never seen to be the slower.
  [[nodiscard]] bool leaves_doubt(const Goal& goal, const Rival& rival) const {
    const CellVerdict& cell = verdicts_.cells[rival.cell];
    if (cell.ratio || (!goal.ratio && !goal.no_loss)) return false;
    const Comparison& comparison = *comparisons_[rival.cell];
    if (!comparison.timed()) return cell.verdict == Verdict::kWrong;
    return !is_retired(evidence_, comparison.cell, comparison.baseline);
  }

  // At a noisy level the interval is widened by the control's error.
  [[nodiscard]] Attainment against_rival(const Goal& goal, const CellVerdict& cell) const {
    if (!cell.interval) return Attainment::kMet;
    const double widening = 1 + noise_of(cell.scenario, cell.workload.level(), verdicts_.controls);
    std::array interval = {(*cell.interval)[0] / widening, (*cell.interval)[1] * widening};
    if (cell.has_flag("same_code")) interval = {1, 1};
    if (goal.ratio) return attainment_of(interval, *goal.ratio);
    if (!goal.no_loss) return Attainment::kMet;
    if (cell.verdict == Verdict::kLoss) return Attainment::kMissed;
    return attainment_of(interval, 1 / (1 + run_.scenario(cell.scenario).minimum_effect));
  }

  // In each pass the roof is the run's, or the one measured beside the cell if that is higher.
  Attainment against_roof(TargetVerdict& target, const Comparison& comparison) const {
    const std::optional<double> goal = target.goal.roof_fraction;
    if (!goal) return Attainment::kMet;
    const Workload& workload = run_.plan.workload(comparison);
    const BandwidthRoof of_run = regime_roof(verdicts_.roofs, workload);
    std::vector<double> log_fractions;
    for (const Visit* visit : evidence_.visits(comparison.cell)) {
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
    const Attainment status = attainment_of(
        target.roof_interval.emplace(std::array{fraction->low, fraction->high}), *goal);
    if (status != Attainment::kMet || !of_run.exceeded) return status;
    target.reason = "a kernel exceeds the " + target.roof + " roof, so no share of it is met";
    return Attainment::kOpen;
  }

  const Evidence& evidence_;
  const Run& run_;
  const Verdicts& verdicts_;
  std::vector<const Comparison*> comparisons_;  // in the order of Verdicts::cells
  std::vector<TargetVerdict> targets_;
  std::map<std::tuple<int, std::string, Workload>, size_t> places_;  // in targets_
};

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
  return TargetJudge(evidence, verdicts).judge_all();
}

}  // namespace tb
