#include "execute/likwid_steps.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <sstream>

#include "arms/arms.h"
#include "execute/working_folder.h"
#include "levels/trial.h"
#include "machine/likwid.h"
#include "machine/mapped_file.h"
#include "measure/sampler.h"
#include "plan/steps.h"
#include "records/run_folder.h"
#include "support/descriptor.h"

namespace tb {
namespace {

// The worker's two lines. The second goes on with its calls, and the seconds that they took.
constexpr std::string_view kStartedLine = "tierbench started";
constexpr std::string_view kFinishedLine = "tierbench finished";

std::vector<std::string> perfctr_command(const Run& run, const std::string& folder,
                                         const Step& step) {
  const Workload& workload = run.plan.cells[step.cell].workload;
  const std::string cpus = fmt::to_string(fmt::join(binding_of(workload.team()).cpus, ","));
  std::vector<std::string> command = {"likwid-perfctr", "-c", cpus, "-g", run.likwid_group, "-O"};
  if (likwid_markers() != nullptr) command.emplace_back("-m");
  command.insert(command.end(), {fmt::format("/proc/{}/exe", getpid()), kLikwidWorkerCommand,
                                 folder, std::to_string(step.cell), std::to_string(step.arm)});
  return command;
}

LikwidRecord record_from(ChildOutput output, const Step& step) {
  const auto complaint = [&] {
    return without_folders("likwid-perfctr " + likwid_complaint(output));
  };
  if (std::erase(output.lines, kStartedLine) == 0) {
    return {.reason = complaint() +
                      "; check that `likwid-perfctr -a` lists the group, and that likwid has "
                      "access to the counters, which a virtual machine rarely gives"};
  }
  LikwidRecord record{.cell = step.cell, .arm = step.arm, .markers = likwid_markers() != nullptr};
  for (const std::string& line : output.lines) {
    if (line.starts_with(kFinishedLine))
      std::istringstream(line.substr(kFinishedLine.size())) >> record.calls >> record.seconds;
  }
  LikwidTables tables = parse_likwid_csv(output.lines);
  if (!output.exit.ok() || record.calls == 0 || tables.events.empty()) {
    record.reason = complaint();
  } else if (std::ranges::all_of(tables.events, [](const auto& e) { return e.second == 0; })) {
    record.reason = "likwid counted nothing; run on bare metal";
  } else {
    record.events = std::move(tables.events);
    record.metrics = std::move(tables.metrics);
  }
  return record;
}

LikwidRecord count_with_likwid(const Run& run, const std::filesystem::path& folder,
                               const Step& step) {
  constexpr double kStartAllowance = 30;
  if (find_program("likwid-perfctr").empty())
    return {.reason = "likwid-perfctr is not installed; install likwid"};
  // likwid-perfctr joins its program's arguments and splits them again at spaces, so it gets names
  // under /proc for the program and the folder, which have none.
  const Descriptor held(folder, O_PATH);
  if (!held) throw_system_error("cannot open " + folder.string());
  return record_from(
      run_program(perfctr_command(run, descriptor_path(held.number()), step), {.read_errors = true},
                  run.plan.cells[step.cell].time_limit + kStartAllowance),
      step);
}

struct CountedCalls {
  int64_t calls = 0;
  double seconds = 0;
};

// Regions are long beside the cost of a marker, and their sum beside that of loading.
CountedCalls repeat_calls(const Trial& trial, ArmTrial& arm_trial, double seconds, Meter& meter) {
  constexpr double kRegionSeconds = 0.05;
  Meter idle({}, {});
  const double first = arm_trial.time(0, 1, idle);
  const int64_t calls = trial.repeats_calls()
                            ? std::max(std::lround(std::min(kRegionSeconds, seconds) / first), 1L)
                            : 1;
  const int rounds = trial.fixed_rounds() > 0 ? trial.fixed_rounds() : kMostRounds;
  CountedCalls counted;
  for (int round = 0; round == 0 || counted.seconds < seconds; ++round) {
    arm_trial.cool_caches(false);
    counted.seconds += arm_trial.time(round % rounds, calls, meter);
    counted.calls += calls;
  }
  return counted;
}

}  // namespace

void run_likwid_steps(Run& run, const std::filesystem::path& folder, Progress& progress) {
  const std::vector<Step> steps = pending_likwid_steps(run);
  if (!steps.empty()) progress.begin("likwid");
  for (const Step& step : steps) {
    const LikwidRecord record = count_with_likwid(run, folder, step);
    append_record(run, folder, record_line(record));
    if (!record.reason.empty()) progress.say("No likwid figures: " + record.reason);
    if (record.cell < 0) return;
    progress.advance(estimated_seconds(run.plan, step));
  }
}

void work_under_likwid(const std::filesystem::path& folder, int cell, int arm) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);  // a time limit ends only likwid-perfctr
  write_all(STDOUT_FILENO, fmt::format("{}\n", kStartedLine), "a line");
  const Run run = load_run(folder);
  const Cell& planned = run.plan.cells.at(cell);
  const Workload& workload = planned.workload;
  const FilePaths files = unchanged_files(folder);
  reopen_engines(run, files);

  const LikwidMarkers* markers = likwid_markers();
  if (markers != nullptr) markers->open();
  Arena arena;
  CellResources resources(binding_of(workload.team()), arena);
  const auto counted_arm =
      make_arm(reopen_arm(run, planned, planned.arms.at(arm), files), resources);
  const auto trial = make_trial(workload, {run.seed, run.plan.dram_bytes, files}, resources);
  const auto arm_trial = trial->enter(*counted_arm);

  MeterOptions options;
  if (markers != nullptr)
    options.on_edge = [&](bool starts) { markers->mark(resources.pool, starts); };
  Meter meter({}, {}, options);
  // As long as the arm was timed in all the passes, up to a second.
  const double seconds = std::min(planned.seconds_per_arm * run.plan.passes, 1.0);
  const CountedCalls counted = repeat_calls(*trial, *arm_trial, seconds, meter);
  if (markers != nullptr) markers->close();
  write_all(STDOUT_FILENO, fmt::format("{} {} {}\n", kFinishedLine, counted.calls, counted.seconds),
            "a line");
}

}  // namespace tb
