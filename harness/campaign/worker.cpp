#include "campaign/worker.h"

#include <fcntl.h>
#include <sys/time.h>
#include <unistd.h>

#include <fmt/core.h>
#include <set>

#include "arms/make_arm.h"
#include "campaign/cell_events.h"
#include "campaign/cell_groups.h"
#include "campaign/running_seat.h"
#include "campaign/steps.h"
#include "machine/address_space.h"
#include "results/archive.h"
#include "results/evidence.h"
#include "results/retirement.h"
#include "support/files.h"
#include "support/random.h"
#include "support/stopwatch.h"

namespace tb {
namespace {

RunningSeat::Writer* running_seat = nullptr;

int record_pipe = STDOUT_FILENO;
time_t hang_seconds = 0;

// An arm that computes for this long in one turn has hung. CPU time stands still under Ctrl-Z.
void note_running_seat(int seat) {
  running_seat->set(seat);
  const itimerval limit{.it_value = {.tv_sec = seat >= 0 ? hang_seconds : 0}};
  setitimer(ITIMER_VIRTUAL, &limit, nullptr);
}

time_t hang_limit(const Cell& cell, double estimated_seconds) {
  constexpr double kLeast = 10;
  constexpr double kTimesTheEstimate = 30;
  return static_cast<time_t>(std::max(kLeast, kTimesTheEstimate * estimated_seconds) *
                             cell.workload.threads);
}

// A cell's arms on their bench. Those that have crashed before, or have retired, stay null.
class Seating {
 public:
  Seating(const Evidence& evidence, int index, const FilePaths& files, Benches& benches)
      : cell_(evidence.run().plan.cells[index]), bench_(benches.for_cell(cell_)) {
    const Format& format = *find_format(cell_.workload.format);
    for (const CellArm& seat : cell_.arms) {
      const auto at = static_cast<int>(owned_.size());
      const bool out = evidence.failure(index, at) != nullptr || is_retired(evidence, index, at);
      owned_.push_back(
          out ? nullptr
              : make_arm(reopen_arm(seat.id, format, files), bench_, seat.seat == Seat::kControl));
      arms_.push_back(owned_.back().get());
    }
  }

  [[nodiscard]] const Cell& cell() const { return cell_; }
  Bench& bench() { return bench_; }
  [[nodiscard]] std::span<Arm* const> arms() const { return arms_; }

 private:
  const Cell& cell_;
  Bench& bench_;
  std::vector<std::unique_ptr<Arm>> owned_;
  std::vector<Arm*> arms_;
};

// What the largest cell takes of the arena, as far as the memory allows beside that cell's other
// needs.
size_t bytes_to_mix(const Plan& plan) {
  constexpr double kMost = 4e9;  // beyond this, faulting the pages in costs every pass seconds
  const double peak = plan.peak_bytes();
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

class Worker {
 public:
  Worker(const std::filesystem::path& folder, int stage)
      : run_(load_run(folder)),
        evidence_(run_),
        files_(load_file_paths(folder)),
        stage_(stage),
        arena_(stage < run_.plan.passes ? bytes_to_mix(run_.plan) : 0,
               derive_seed(run_.seed, "pages", stage)) {}

  void work() {
    for (const Step& step : pending_steps(run_, stage_)) {
      try {
        write_all(record_pipe, perform(step), "a record");
      } catch (const ArmFault& fault) {
        const std::string reason =
            fmt::format("{} (replay with --seed {})", fault.what(), run_.seed);
        write_all(record_pipe, record_line(CellFailure{step.cell, running_seat->get(), reason}),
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
      if (running_seat->get() >= 0) throw;
      reason = std::string("tierbench's own kernel ") + fault.what();
    } catch (const std::bad_alloc&) {
      reason = memory_shortage();
    } catch (const std::exception& error) {
      note_running_seat(-1);
      if (is_out_of_space(error)) throw;  // no fault of the cell's: it is tried again on resuming
      reason = without_folders(error.what());
    }
    note_running_seat(-1);
    return timing ? record_line(CellFailure{step.cell, -1, reason})
                  : record_line(QualityRecord{step.cell, {}, reason});
  }

  RoofSamples sample_roofs() {
    std::set<Team> teams;
    for (const Cell& cell : run_.plan.cells) {
      if (!cell.arms.empty()) teams.insert({cell.workload.threads, cell.workload.placement});
    }
    RoofSamples samples{.pass = stage_};
    samples.roofs =
        measure_roofs(std::vector(teams.begin(), teams.end()), run_.plan.dram_bytes, arena_);
    if (run_.records.roofs.empty()) samples.uncounted = try_events(run_);
    return samples;
  }

  // Every pass times the same data, in another order and at other addresses.
  [[nodiscard]] TrialSetting setting() const { return {run_.seed, run_.plan.dram_bytes, files_}; }

  Visit visit(int index) {
    const Stopwatch stopwatch;
    Seating seating(evidence_, index, files_, benches_);
    const auto trial = make_trial(seating.cell().workload, setting(), seating.bench());
    const uint64_t seed = derive_seed(derive_seed(run_.seed, "pass", stage_), "cell", index);
    Visit result{.pass = stage_, .cell = index};
    const std::vector<std::string> events =
        events_for_pass(events_of(run_, seating.cell()), stage_, run_.plan.passes);
    result.arms = sample_paired(*trial, seating.arms(),
                                {seating.cell().seconds_per_arm, seed, note_running_seat, events,
                                 spared_the_check(evidence_, index)});
    if (seating.cell().workload.experts > 1) result.experts_by_tokens = trial->experts_by_tokens();
    result.dram_gb_s = roof_beside(run_.plan, index, seating.bench());
    result.seconds = stopwatch.seconds();
    return result;
  }

  Quality quality(int index) {
    Seating seating(evidence_, index, files_, benches_);
    std::vector<ArmPair> pairs;
    for (const Claim& claim : run_.plan.claims) {
      for (const Comparison& c : claim.comparisons) {
        if (c.cell == index && c.headline() && c.timed() && seating.arms()[c.baseline] != nullptr &&
            seating.arms()[c.candidate] != nullptr) {
          pairs.push_back({c.baseline, c.candidate});
        }
      }
    }
    return check_quality(seating.cell().workload, seating.cell().quality, setting(),
                         seating.bench(), seating.arms(), pairs, note_running_seat);
  }

  Run run_;
  Evidence evidence_;
  FilePaths files_;
  int stage_;
  Arena arena_;
  Benches benches_{arena_};
};

}  // namespace

void work_on_stage(const std::filesystem::path& folder, int stage,
                   const std::filesystem::path& running_seat_path) {
  // A kernel may print.
  record_pipe = fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  check_files_unchanged(folder);  // or the passes of one verdict would time different builds
  static RunningSeat::Writer seat(running_seat_path);
  running_seat = &seat;
  Worker(folder, stage).work();
}

}  // namespace tb
