#include "plan/planner.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "levels/model_work.h"
#include "machine/resource_limits.h"
#include "measure/sampler.h"
#include "plan/further_passes.h"
#include "plan/targets.h"

namespace tb {
namespace {

constexpr int64_t kLargestBlock = 256;  // every format holds a multiple of it
constexpr int64_t kFewestQualityTokens = 8;

// Returns the arm's index in the cell. An arm that the cell already has is not added again.
int add_arm(Cell& cell, const CellArm& arm) {
  const auto found = std::ranges::find(cell.arms, arm);
  if (found != cell.arms.end()) return static_cast<int>(found - cell.arms.begin());
  cell.arms.push_back(arm);
  return static_cast<int>(cell.arms.size()) - 1;
}

// Empty if the arm can run the workload.
std::string why_unfit(const ArmChoice& arm, const Workload& w,
                      const std::optional<ArmChoice>& engine) {
  if (!w.engine().empty() && !arm.info.own_engine) {
    if (!arm.variant || arm.info.by_token) return arm.id() + " runs only in tierbench's own engine";
    if (std::string reason = engine->kind->why_cannot_host(*engine, *arm.format); !reason.empty())
      return reason;
  }
  if (const Format& format = *arm.format; format.name != w.format && w.op() == nullptr) {
    if (w.level() != Level::kGemm)
      return arm.id() + " is of another format, which only gemm can pair";
    if (!format.holds(w.gemm().k) || !format.holds(w.gemm().rows))
      return fmt::format("{} cannot hold the rows of {}", format.name, w.gemm().model);
  }
  return arm.kind->why_unfit(arm, w);
}

class Planner {
 public:
  Planner(const Request& request, const Costs& costs, double available_bytes)
      : request_(request),
        allowance_(allowance_of(request.budget)),
        costs_(costs),
        available_bytes_(available_bytes) {
    plan_.passes = allowance_.passes;
    plan_.dram_bytes = costs.dram_bytes();
    plan_.targets = request.targets;
    for (const Target& target : request.targets)
      of_targets_.insert(target.claims.begin(), target.claims.end());
  }

  void add_claim(const WantedClaim& wanted) {
    Claim claim = wanted.claim;
    const bool timeable = costs_.knows(claim.baseline) && costs_.knows(claim.candidate);
    const bool of_target = of_targets_.contains(plan_.claims.size());
    for (const WantedCell& each : wanted.cells) {
      // A claim that cannot run says so once for each level, but a target in every cell.
      if (!timeable && !each.axis.empty() && !of_target) continue;
      Cell cell{.scenario = claim.scenario,
                .workload = each.workload,
                .seconds_per_arm = each.seconds_per_arm};
      Comparison comparison{.axis = each.axis, .skipped = each.impossible};
      if (timeable && each.impossible.empty()) {
        cell.arms = {{claim.baseline},
                     {claim.candidate,
                      claim.candidate == claim.baseline ? Instance::kTwin : Instance::kOwn}};
        cell.time_limit = wanted.time_limit;
        comparison.skipped = fit(cell, each, wanted.quality, of_target);
        if (!comparison.skipped.empty()) cell.arms.clear();
      }
      place(cell, comparison, of_target);
      claim.comparisons.push_back(comparison);
    }
    plan_.claims.push_back(std::move(claim));
  }

  Plan finish() {
    add_controls();
    group_cells(plan_);
    shorten_sweeps(plan_, std::max(plan_.passes / 2, allowance_of(Budget::kQuick).passes));
    allow_further_passes(plan_);
    const std::vector<double> seconds = costs_.mean_visit_seconds(plan_);
    for (int index = 0; index < std::ssize(plan_.cells); ++index) {
      Cell& cell = plan_.cells[index];
      if (cell.arms.empty()) continue;
      cell.time_limit *= static_cast<double>(cell.arms.size()) / 2;
      cell.nodes = binding_of(cell.workload.team()).nodes;
      cell.estimated_seconds = seconds[index];
      cell.estimated_quality_seconds = costs_.quality_seconds(cell);
      cell.estimated_bytes = costs_.memory_bytes(cell);
    }
    return std::move(plan_);
  }

 private:
  [[nodiscard]] double slowest_call(const Cell& cell) const {
    return std::max(costs_.call_seconds(cell.workload, cell.arms[0].id),
                    costs_.call_seconds(cell.workload, cell.arms[1].id));
  }

  [[nodiscard]] bool has_other_engine(const Cell& cell) const {
    return !cell.workload.engine().empty() ||
           std::ranges::any_of(cell.arms, [&](const CellArm& arm) {
             return request_.arms.at(arm.id).info.own_engine;
           });
  }

  // It leaves room for a control's copy of the weights, except in a target's cell, which gets a
  // control only if there happens to be room.
  [[nodiscard]] double bytes_needed(Cell cell, bool of_target = false) const {
    if (!of_target) add_arm(cell, {cell.arms[0].id, Instance::kControl});
    return costs_.memory_bytes(cell);
  }

  // Halving makes it likely that claims of similar speed end up sharing a cell.
  void narrow_experts(Cell& cell) const {
    int64_t& rows = cell.workload.gemm().rows;
    while (rows >= 2 * kLargestBlock && slowest_call(cell) * kFewestRounds > cell.seconds_per_arm) {
      rows = rows / 2 / kLargestBlock * kLargestBlock;
    }
  }

  // The whole model if it fits; else the thinnest slice that is far larger than the caches; and
  // for an arm too slow even for that, a thinner one, which the level evicts before each sample.
  void slice_model(Cell& cell) const {
    Workload& w = cell.workload;
    const auto rounds = static_cast<double>(w.phase == Phase::kDecode ? w.tokens : kFewestRounds);
    const auto fits = [&](double seconds) {
      return slowest_call(cell) * rounds <= seconds && bytes_needed(cell) <= available_bytes_;
    };
    if (allowance_.whole_models && fits(cell.seconds_per_arm)) return;

    const Model whole = describe_model(w, request_.files, 0);
    // Another engine gets a slice as a file that we write, which holds no rotation.
    if (!whole.foreign.empty() || (!whole.rotations.empty() && has_other_engine(cell))) return;
    const int64_t period = whole.config.period;
    const int64_t whole_periods = w.model().whole_layers / period;
    const double share = costs_.ring_bytes(w) / static_cast<double>(whole.bytes());
    // Nearly all of a model is not worth a slice.
    int64_t periods = share > 0.75
                          ? whole_periods
                          : std::lround(std::ceil(share * static_cast<double>(whole_periods)));
    // llama.cpp takes only a prompt's last token through the last layer's feed-forward block.
    const int64_t fewest =
        period == 1 && w.phase == Phase::kPrefill && has_other_engine(cell) ? 2 : 1;
    periods = std::min(std::max(periods, fewest), whole_periods);
    for (w.model().layers = periods * period;
         periods > fewest && !fits(2 * cell.seconds_per_arm);) {
      periods = (periods + 1) / 2;
      w.model().layers = periods * period;
    }
  }

  void plan_quality(Cell& cell, const QualitySetting& quality) const {
    cell.quality = quality;
    // Our reference is slow, which a long text or a whole build's large model cannot afford.
    const auto is_build = [&](const CellArm& arm) {
      return request_.engine || request_.arms.at(arm.id).info.own_engine;
    };
    const bool large =
        quality.reference.empty() && (quality.chunk || cell.workload.format == kAllFormats);
    if (!describe_model(cell.workload, request_.files, 0).foreign.empty() ||
        (large && std::ranges::all_of(cell.arms, is_build)))
      cell.quality.reference = kBaselineAsReference;
    // Token by token, one chunk says enough.
    if (quality.chunk && cell.workload.phase == Phase::kDecode)
      cell.quality.tokens = std::min(quality.tokens, *quality.chunk);
    // It may take about as long as timing one arm in all passes, unless the text was given.
    while (quality.text.empty() && cell.quality.tokens >= 2 * kFewestQualityTokens &&
           costs_.quality_seconds(cell) > cell.seconds_per_arm * allowance_.passes) {
      cell.quality.tokens /= 2;
    }
  }

  // Shortens the workload as needed, and returns why it still cannot run, if it cannot.
  std::string fit(Cell& cell, const WantedCell& wanted, const QualitySetting& quality,
                  bool of_target) const {
    const Workload& w = cell.workload;
    for (const CellArm& arm : cell.arms) {
      if (std::string misfit = why_unfit(request_.arms.at(arm.id), w, request_.engine);
          !misfit.empty())
        return misfit;
    }
    const bool may_cut = !of_target;  // a target was set for the workload as it is written
    if (std::holds_alternative<GemmShape>(w.shape) && may_cut) narrow_experts(cell);
    if (w.level() == Level::kModel && may_cut && !wanted.fixed_layers) slice_model(cell);
    while (w.tokens > wanted.fewest_tokens.value_or(w.tokens) &&
           slowest_call(cell) * kFewestRounds > 2 * cell.seconds_per_arm)
      cell.workload.tokens /= 2;
    if (w.level() == Level::kModel && wanted.axis.empty()) plan_quality(cell, quality);
    if (const double bytes = bytes_needed(cell, of_target); bytes > available_bytes_) {
      return fmt::format("{}: it needs {} and {} are available", memory_shortage(),
                         format_bytes(bytes), format_bytes(available_bytes_));
    }
    if (const double seconds = costs_.visit_seconds(cell) * allowance_.passes;
        seconds > cell.time_limit) {
      return fmt::format("it would take about {}, over the time limit of {}",
                         format_duration(seconds), format_duration(cell.time_limit));
    }
    return {};
  }

  // Puts the cell's two arms into a planned cell of the same workload, or else in a new one.
  void place(const Cell& cell, Comparison& comparison, bool of_target) {
    std::vector<int>& alike = cells_alike_[{cell.scenario, cell.workload}];
    for (const int index : alike) {
      comparison.cell = index;
      if (cell.arms.empty()) return;
      Cell shared = plan_.cells[index];
      comparison.baseline = add_arm(shared, cell.arms[0]);
      comparison.candidate = add_arm(shared, cell.arms[1]);
      shared.seconds_per_arm = std::max(shared.seconds_per_arm, cell.seconds_per_arm);
      shared.time_limit = cell.time_limit;
      if (shared.quality.tokens == 0 ||
          (cell.quality.tokens > 0 && cell.quality.tokens < shared.quality.tokens)) {
        shared.quality = cell.quality;
      }
      if (bytes_needed(shared, of_target) > available_bytes_) continue;
      plan_.cells[comparison.cell] = std::move(shared);
      return;
    }
    comparison.cell = alike.emplace_back(static_cast<int>(plan_.cells.size()));
    plan_.cells.push_back(cell);
    if (!cell.arms.empty()) std::tie(comparison.baseline, comparison.candidate) = std::pair(0, 1);
  }

  // One for each scenario, level and phase, in the headline cell with the quickest baseline. For a
  // target it is of the candidate, since a rival may retire.
  void add_controls() {
    using Key = std::tuple<std::string, Level, Phase>;
    std::map<Key, std::pair<double, Claim>> chosen;
    for (const Claim& claim : plan_.claims) {
      const bool of_target = of_targets_.contains(&claim - plan_.claims.data());
      const std::string& arm = of_target ? claim.candidate : claim.baseline;
      const ArmId& typed = of_target ? claim.typed_candidate : claim.typed_baseline;
      for (Comparison comparison : claim.comparisons) {
        if (!comparison.timed()) continue;
        if (of_target) {
          if (bytes_needed(plan_.cells[comparison.cell]) > available_bytes_) continue;
          comparison.baseline = comparison.candidate;
        }
        const Workload& w = plan_.workload(comparison);
        constexpr double kNotHeadline = 1e9;  // such a cell serves only where no headline runs
        const double cost =
            costs_.call_seconds(w, arm) + (comparison.headline() ? 0 : kNotHeadline);
        const Key key{claim.scenario, w.level(), w.phase};
        if (chosen.contains(key) && chosen.at(key).first <= cost) continue;
        chosen[key] = {cost,
                       {claim.scenario, arm, arm, claim.phase, {}, {comparison}, typed, typed}};
      }
    }
    for (auto& [key, entry] : chosen) {
      Claim& control = plan_.controls.emplace_back(std::move(entry.second));
      Comparison& comparison = control.comparisons.front();
      comparison.candidate =
          add_arm(plan_.cells[comparison.cell], {control.baseline, Instance::kControl});
    }
  }

  const Request& request_;
  Allowance allowance_;
  const Costs& costs_;
  double available_bytes_;
  Plan plan_;
  std::set<size_t> of_targets_;                                               // into its claims
  std::map<std::pair<std::string, Workload>, std::vector<int>> cells_alike_;  // by scenario
};

}  // namespace

Plan make_plan(const Request& request, const Costs& costs, double available_bytes) {
  Planner planner(request, costs, available_bytes);
  for (const WantedClaim& wanted : request.claims) planner.add_claim(wanted);
  return planner.finish();
}

}  // namespace tb
