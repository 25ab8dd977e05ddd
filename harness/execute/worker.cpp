#include "execute/worker.h"

#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

#include <fmt/format.h>
#include <map>
#include <optional>
#include <set>

#include "arms/arms.h"
#include "execute/running_arm.h"
#include "execute/working_folder.h"
#include "judge/evidence.h"
#include "judge/retirement.h"
#include "judge/roofline.h"
#include "levels/quality_check.h"
#include "levels/roofs.h"
#include "machine/event_group.h"
#include "machine/events.h"
#include "machine/process.h"
#include "machine/resource_limits.h"
#include "measure/sampler.h"
#include "plan/steps.h"
#include "plan/targets.h"
#include "records/run_folder.h"
#include "support/files.h"
#include "support/random.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

std::optional<RunningArm> running_arm;

int record_pipe = STDOUT_FILENO;
time_t hang_seconds = 0;

// An arm that computes for this long in one turn has hung. CPU time stands still under Ctrl-Z.
void note_running_arm(int arm) {
  running_arm->set(arm);
  const itimerval limit{.it_value = {.tv_sec = arm >= 0 ? hang_seconds : 0}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

time_t hang_limit(const Cell& cell, double estimated_seconds) {
  constexpr double kLeast = 10;
  constexpr double kTimesTheEstimate = 30;
  return static_cast<time_t>(std::max(kLeast, kTimesTheEstimate * estimated_seconds) *
                             cell.workload.threads);
}

// The part of the arena whose pages are handed out in random order: as much as the largest cell
// takes, if the memory leaves room for that beside the cell's other needs.
size_t bytes_to_mix(const Plan& plan, std::span<const Step> steps) {
  constexpr double kMost = 4e9;  // beyond this, faulting the pages in costs every pass seconds
  double peak = 0;
  for (const Step& step : steps) {
    if (step.kind == Step::Kind::kVisit)
      peak = std::max(peak, plan.cells[step.cell].estimated_bytes);
  }
  const double spare = static_cast<double>(usable_memory()) - peak;
  return static_cast<size_t>(std::clamp(std::min(peak, spare / 2), 0.0, kMost));
}

// An arm is checked in its first visit to a cell, and again whenever its checks have so far taken
// only a small part of the cell's time.
std::set<int> spared_the_check(const Evidence& evidence, int cell) {
  constexpr double kShareOfTheTime = 0.04;
  constexpr double kNegligibleSeconds = 0.02;
  const auto arms = static_cast<int>(evidence.run().plan.cells[cell].arms.size());
  std::set<int> spared;
  for (int arm = 0; arm < arms; ++arm) {
    double left = 0;
    for (const Visit* visit : evidence.visits(cell))
      left += kShareOfTheTime * visit->seconds / arms + kNegligibleSeconds -
              visit->arms[arm].check_ms / 1e3;
    if (left < 0) spared.insert(arm);
  }
  return spared;
}

// The usual ones, energy at `model`, and those that the cell's scenario names.
std::vector<std::string> events_of(const Run& run, const Cell& cell) {
  std::vector<std::string> events = usual_events();
  // RAPL advances once a millisecond, which is a whole sample of the other levels.
  if (cell.workload.level() == Level::kModel) events.emplace_back(kEnergyEvent);
  std::ranges::copy(run.scenario(cell.scenario).events, std::back_inserter(events));
  return events;
}

// Tries each cell's events on its CPUs. Returns, by event, the reasons for failing that the run's
// description of the machine does not already give.
std::map<std::string, std::string> uncountable_events(const Run& run) {
  std::map<Team, std::set<std::string>> wanted;
  for (const Cell& cell : run.plan.cells) {
    if (cell.arms.empty()) continue;
    const std::vector<std::string> events = events_of(run, cell);
    wanted[cell.workload.team()].insert(events.begin(), events.end());
  }
  const auto& known = run.machine.counters;
  std::map<std::string, std::string> reasons;
  for (const auto& [team, events] : wanted) {
    const ThreadPool pool(binding_of(team).cpus);
    for (const std::string& event : events) {
      if (known.contains(event) && !known.at(event).available) continue;
      std::string reason = why_uncountable(event, pool.thread_ids());
      if (!reason.empty()) reasons.emplace(event, std::move(reason));
    }
  }
  return reasons;
}

// After the first measurement, which has all of them.
std::optional<NeededRoofs> roofs_to_repeat(const Run& run) {
  if (run.records.roofs.empty()) return {};
  NeededRoofs needed;
  for (const Cell& cell : run.plan.cells) {
    for (const CellArm& arm : cell.arms) {
      const ComputeRoof* roof = compute_roof(run.records.roofs.front().roofs, run.arms.at(arm.id));
      if (roof != nullptr) needed.tiers.insert(roof->tier);
      if (cell.workload.regime == Regime::kDram) needed.dram_teams.insert(cell.workload.team());
    }
  }
  return needed;
}

class Worker {
 public:
  Worker(const std::filesystem::path& folder, int stage)
      : run_(load_run(folder)),
        evidence_(run_),
        files_(unchanged_files(folder)),
        states_(folder / kStatesFolder),
        stage_(stage),
        steps_(pending_steps(run_, stage)),
        arena_(bytes_to_mix(run_.plan, steps_), derive_seed(run_.seed, "pages", stage)) {
    reopen_engines(run_, files_);
  }

  void work() {
    for (const Step& step : steps_) {
      try {
        write_all(record_pipe, perform(step), "a record");
        arms_.clear();
      } catch (const ArmFault& fault) {
        const std::string reason =
            fmt::format("{} (replay with --seed {})", fault.what(), run_.seed);
        write_all(record_pipe, record_line(CellFailure{step.cell, running_arm->get(), reason}),
                  "a record");
        return;  // it may have damaged this process
      }
    }
  }

 private:
  std::string perform(const Step& step) {
    if (step.kind == Step::Kind::kRoofs) return record_line(sample_roofs());
    const bool timing = step.kind == Step::Kind::kVisit;
    hang_seconds = hang_limit(run_.plan.cells[step.cell], estimated_seconds(run_.plan, step));
    std::string reason;
    try {
      return timing ? record_line(visit(step.cell))
                    : record_line(QualityRecord{step.cell, quality(step.cell)});
    } catch (const ArmFault& fault) {
      if (running_arm->get() >= 0) throw;
      reason = std::string("tierbench's own kernel ") + fault.what();
    } catch (const std::bad_alloc&) {
      reason = memory_shortage();
    } catch (const std::exception& error) {
      note_running_arm(-1);
      if (is_out_of_space(error)) throw;  // no fault of the cell's: it is tried again on resuming
      reason = without_folders(error.what());
    }
    note_running_arm(-1);
    return timing ? record_line(CellFailure{step.cell, -1, reason})
                  : record_line(QualityRecord{step.cell, {}, reason});
  }

  RoofSamples sample_roofs() {
    std::set<Team> teams;
    for (const Cell& cell : run_.plan.cells) {
      if (!cell.arms.empty()) teams.insert(cell.workload.team());
    }
    RoofSamples samples{.pass = stage_};
    samples.roofs = measure_roofs(std::vector(teams.begin(), teams.end()), run_.plan.dram_bytes,
                                  arena_, roofs_to_repeat(run_));
    if (run_.records.roofs.empty()) samples.uncounted = uncountable_events(run_);
    return samples;
  }

  // Every pass times the same data, in another order and at other addresses.
  [[nodiscard]] TrialSetting setting() const { return {run_.seed, run_.plan.dram_bytes, files_}; }

  // Gives the cell fresh resources, unless the one before it was of the same group, and makes its
  // arms. Those that have failed or retired are null.
  std::vector<Arm*> set_up(int index) {
    const Cell& cell = run_.plan.cells[index];
    if (cell.group < 0 || cell.group != group_) {
      resources_.reset();
      resources_.emplace(binding_of(cell.workload.team()), arena_);
      arena_.reset();
      resources_->serves_several_cells = cell.group >= 0;
      resources_->states = states_;
      group_ = cell.group;
    }
    const std::optional<ArmChoice> engine = reopen_engine(run_, cell, files_);
    std::vector<Arm*> arms(cell.arms.size());
    for (int at = 0; at < std::ssize(arms); ++at) {
      if (evidence_.failure(index, at) != nullptr || is_retired(evidence_, index, at)) continue;
      const ArmChoice choice = reopen_arm(run_, cell, cell.arms[at], files_);
      const bool control = cell.arms[at].instance == Instance::kControl;
      arms[at] = arms_.emplace_back(make_arm(choice, *resources_, control, engine)).get();
      arms[at]->is_baseline = at == 0;
    }
    return arms;
  }

  // Our own engine always profiles itself. A build is timed by op where the workload asks for it,
  // or where it may miss a target.
  [[nodiscard]] std::set<int> arms_timed_by_op(int index) const {
    const Cell& cell = run_.plan.cells[index];
    std::set<int> arms;
    for (int arm = 0; cell.workload.is_profiled_by_op() && arm < std::ssize(cell.arms); ++arm)
      arms.insert(arm);
    for (const Evidence::Use& use : evidence_.uses(index)) {
      const int arm = use.comparison->candidate;
      if (use.target != nullptr && cell.workload.level() == Level::kModel &&
          run_.arms.at(cell.arms[arm].id).own_engine)
        arms.insert(arm);
    }
    return arms;
  }

  Visit visit(int index) {
    const Stopwatch stopwatch;
    const Cell& cell = run_.plan.cells[index];
    const std::vector<Arm*> arms = set_up(index);
    const auto trial = make_trial(cell.workload, setting(), *resources_);
    const uint64_t seed = derive_seed(derive_seed(run_.seed, "pass", stage_), "cell", index);
    Visit result{.pass = stage_, .cell = index};
    const std::vector<std::string> events =
        events_for_pass(events_of(run_, cell), stage_ % run_.plan.passes, run_.plan.passes);
    result.arms = sample_paired(*trial, arms,
                                {cell.seconds_per_arm, seed, note_running_arm, events,
                                 spared_the_check(evidence_, index), arms_timed_by_op(index)});
    if (cell.workload.routed()) result.experts_by_tokens = trial->experts_by_tokens();
    if (needs_dram_roof(run_.plan, index))
      result.dram_gb_s =
          measure_dram_gb_s(run_.plan.dram_bytes, cell.workload.team(), resources_->pool, arena_);
    result.seconds = stopwatch.seconds();
    return result;
  }

  Quality quality(int index) {
    const Cell& cell = run_.plan.cells[index];
    const std::vector<Arm*> arms = set_up(index);
    std::vector<ArmPair> pairs;
    for (const auto& [claim, c, target] : evidence_.uses(index)) {
      const bool control = cell.arms[c->candidate].instance == Instance::kControl;
      if (c->headline() && !control && arms[c->baseline] != nullptr &&
          arms[c->candidate] != nullptr)
        pairs.push_back({c->baseline, c->candidate});
    }
    return check_quality(cell.workload, cell.quality, setting(), *resources_, arms, pairs,
                         note_running_arm);
  }

  Run run_;
  Evidence evidence_;
  FilePaths files_;  // checked in each pass, or one verdict could time different builds
  std::filesystem::path states_;
  int stage_;
  std::vector<Step> steps_;
  Arena arena_;
  std::optional<CellResources> resources_;
  int group_ = -1;  // of the cell that they were made for
  std::vector<std::unique_ptr<Arm>> arms_;
};

}  // namespace

void work_on_stage(const std::filesystem::path& folder, int stage,
                   const std::filesystem::path& running_arm_path) {
  // A kernel may print.
  record_pipe = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  set_line_to_parent(record_pipe);
  Worker worker(folder, stage);
  running_arm.emplace(running_arm_path);
  worker.work();
}

}  // namespace tb
