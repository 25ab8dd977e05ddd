#include "execute/passes.h"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <utility>

#include "execute/explanations.h"
#include "execute/likwid_steps.h"
#include "execute/progress.h"
#include "execute/running_arm.h"
#include "execute/working_folder.h"
#include "ggml/runtime.h"
#include "machine/mapped_file.h"
#include "machine/process.h"
#include "plan/steps.h"
#include "records/run_folder.h"

namespace tb {
namespace {

constexpr double kRoofsTimeLimit = 600;

// `spent` has the seconds of each cell's visits so far.
double seconds_allowed(const Plan& plan, const Step& step, const std::vector<double>& spent) {
  if (step.kind == Step::Kind::kRoofs) return kRoofsTimeLimit;
  const double limit = plan.cells[step.cell].time_limit;
  if (step.kind == Step::Kind::kVisit) return std::max(limit - spent[step.cell], 0.0);
  // A text is as long as its user likes.
  return plan.cells[step.cell].quality.chunk ? limit + 10 * estimated_seconds(plan, step) : limit;
}

// What the code that a worker was running can have done to it. Other signals come from outside.
bool is_own_doing(const Exit& exit) {
  constexpr std::array kFaults = {SIGSEGV, SIGBUS,  SIGILL, SIGFPE,
                                  SIGABRT, SIGTRAP, SIGSYS, SIGVTALRM};
  return exit.kind == Exit::Kind::kReturned ||
         (exit.kind == Exit::Kind::kSignalled && std::ranges::count(kFaults, exit.code) > 0);
}

class StageRunner {
 public:
  StageRunner(Run& run, const std::filesystem::path& folder, Progress& progress)
      : run_(run), folder_(folder), progress_(progress) {}

  // Follows one worker until it has done all of `steps`, or a failure has changed what is pending.
  void follow(std::vector<std::string> command, const std::vector<Step>& steps) {
    const MemoryFile shared(RunningArm::kBytes);
    const RunningArm running(shared.path());
    command.push_back(shared.path());
    Child worker = Child::spawn(command);
    std::vector<double> spent(run_.plan.cells.size());
    for (const Visit& visit : run_.records.visits) spent[visit.cell] += visit.seconds;
    const size_t failures = run_.records.failures.size();
    for (const Step& step : steps) {
      const std::optional<std::string> line =
          worker.read_line(seconds_allowed(run_.plan, step, spent));
      if (worker.was_suspended()) {
        progress_.say("The run was suspended, so the step in hand is measured again");
        return;
      }
      if (line) {
        append_record(run_, folder_, *line + "\n");
      } else {
        const Exit exit = worker.wait();
        append_record(run_, folder_, record_of_death(step, exit, running.get()));
      }
      const bool failed = run_.records.failures.size() > failures;
      if (failed) report(run_.records.failures.back());
      if (failed || !line) return;
      progress_.advance(estimated_seconds(run_.plan, step));
    }
    worker.wait();
  }

 private:
  [[nodiscard]] std::string record_of_death(const Step& step, const Exit& exit, int arm) const {
    const bool timed_out = exit.kind == Exit::Kind::kTimedOut;
    // With no arm to blame and no limit reached, something is wrong with the run itself.
    if (step.kind == Step::Kind::kRoofs || (!timed_out && (arm < 0 || !is_own_doing(exit)))) {
      throw std::runtime_error("a worker " + exit.describe());
    }
    if (!timed_out) {
      const bool hung = exit.kind == Exit::Kind::kSignalled && exit.code == SIGVTALRM;
      return record_line(CellFailure{step.cell, arm, hung ? "hung" : exit.describe()});
    }
    const std::string reason =
        "over the time limit of " + format_duration(run_.plan.cells[step.cell].time_limit);
    return step.kind == Step::Kind::kQuality ? record_line(QualityRecord{step.cell, {}, reason})
                                             : record_line(CellFailure{step.cell, -1, reason});
  }

  void report(const CellFailure& failure) {
    const Cell& cell = run_.plan.cells[failure.cell];
    progress_.say(fmt::format("{}: {}{}", label(cell.workload),
                              failure.arm < 0 ? "" : cell.arms.at(failure.arm).id + " ",
                              failure.reason));
  }

  Run& run_;
  const std::filesystem::path& folder_;
  Progress& progress_;
};

// From now on Ctrl-C and SIGTERM print `message` to standard error before they end the process.
void set_interrupt_message(std::string message) {
  static std::string current;
  current = std::move(message);
  for (const int signal : {SIGINT, SIGTERM}) {
    const auto before = std::signal(signal, [](int received) {
      [[maybe_unused]] const ssize_t ignored = write(STDERR_FILENO, current.data(), current.size());
      std::signal(received, SIG_DFL);
      std::raise(received);
    });
    // A script's background job ignores Ctrl-C, and must go on doing so.
    if (before == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

// Only `self-check` starts the busy process that its run may need.
std::string how_to_resume(const Run& run, const std::filesystem::path& folder) {
  return fmt::format("`tierbench {} --resume {}` goes on from here",
                     run.self_check ? "self-check" : "run",
                     shell_quoted((run.self_check ? folder.parent_path() : folder).string()));
}

std::string stage_title(const Plan& plan, int stage, size_t steps) {
  if (stage < plan.passes) return fmt::format("pass {} of {}", stage + 1, plan.passes);
  if (stage == plan.most_passes()) return "quality";
  return fmt::format("pass {}, for {}", stage + 1, counted(steps, "undecided cell"));
}

void run_stages(Run& run, const std::filesystem::path& folder,
                const std::vector<std::string>& worker_command) {
  Progress progress(estimated_seconds(run));
  StageRunner runner(run, folder, progress);
  for (int stage = 0; stage < stage_count(run.plan); ++stage) {
    std::vector<Step> steps = pending_steps(run, stage);
    if (steps.empty()) continue;
    // Each look at the data comes after a multiple of the planned passes, and may add more.
    if (stage % run.plan.passes == 0) progress.set_work_left(estimated_seconds(run));
    progress.begin(stage_title(run.plan, stage, steps.size()));
    std::vector<std::string> command = worker_command;
    command.insert(command.end(), {std::filesystem::absolute(folder), std::to_string(stage)});
    for (; !steps.empty(); steps = pending_steps(run, stage)) runner.follow(command, steps);
    store_run(run, folder);
  }
  run_likwid_steps(run, folder, progress);
  add_explanations(run, folder, progress);
  run.complete = true;
  store_run(run, folder);
}

}  // namespace

void run_passes(Run& run, const std::filesystem::path& folder,
                const std::vector<std::string>& worker_command) {
  if (run.complete) return;
  reserve_namespaces();
  const std::string hint = how_to_resume(run, folder);
  set_interrupt_message("\ntierbench: interrupted; " + hint + "\n");
  try {
    run_stages(run, folder, worker_command);
    set_interrupt_message("");
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(fmt::format("{}; {}", error.what(), hint));
  }
}

}  // namespace tb
