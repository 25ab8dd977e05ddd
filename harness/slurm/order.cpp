#include "slurm/order.h"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <ctime>
#include <random>

#include "slurm/commands.h"
#include "support/files.h"

namespace tb::slurm {
namespace {

namespace fs = std::filesystem;

bool made_of(std::string_view text, std::string_view marks) {
  return !text.empty() && std::ranges::all_of(text, [&](unsigned char c) {
    return std::isalnum(c) != 0 || marks.find(c) != std::string_view::npos;
  });
}

void check_time(const std::string& time) {
  constexpr std::array<std::string_view, 7> kForms = {"",    "0",     "0:0",    "0:0:0",
                                                      "0-0", "0-0:0", "0-0:0:0"};
  std::string form;
  for (const char c : time) {
    const bool digit = c >= '0' && c <= '9';
    if (!digit || !form.ends_with('0')) form += digit ? '0' : c;
  }
  if (std::ranges::count(kForms, form) == 0 && !same_name(time, "unlimited")) {
    throw InputError(fmt::format(
        "--time {}: write minutes, hours:minutes:seconds or days-hours, as for sbatch", time));
  }
}

void check_sbatch_option(const std::string& option) {
  constexpr std::array<std::string_view, 22> kReserved = {
      "--array",     "--chdir",   "--clusters",  "--constraint",       "--error",
      "--exclusive", "--hint",    "--job-name",  "--nodefile",         "--nodelist",
      "--nodes",     "--ntasks",  "--output",    "--oversubscribe",    "--partition",
      "--quiet",     "--requeue", "--test-only", "--threads-per-core", "--time",
      "--wait",      "--wrap"};
  const std::string name = option.substr(0, option.find('='));
  if (!name.starts_with("--") || !made_of(name, "-") || name.size() < 3)
    throw InputError(fmt::format("--sbatch {}: write one long option, as in --account=x", option));
  for (const std::string_view reserved : kReserved) {
    // sbatch takes abbreviations.
    if (reserved.starts_with(name))
      throw InputError(fmt::format("--sbatch {}: tierbench decides {} itself", option, reserved));
  }
}

void add_job(std::vector<Job>& jobs, Job job) {
  constexpr size_t kLongestName = 100;
  if (std::ranges::count(jobs, job.target(), &Job::target) > 0)
    throw InputError(fmt::format("'{}' is named twice", job.target()));
  job.name = job.target().substr(0, kLongestName);
  std::ranges::replace_if(job.name, [](char c) { return !made_of({&c, 1}, "._-"); }, '_');
  if (job.name.starts_with('.')) job.name.front() = '_';
  while (std::ranges::count(jobs, job.name, &Job::name) > 0) job.name += '_';
  jobs.push_back(std::move(job));
}

std::vector<Job> jobs_of(const Order& order) {
  std::vector<Job> jobs;
  for (const std::string& list : order.nodes) {
    for (const std::string& node : expand_nodes(list)) {
      if (!made_of(node, "._-")) throw InputError("--nodes: '" + node + "' is no node's name");
      add_job(jobs, {.node = node});
    }
  }
  for (const std::string& constraint : order.constraints) {
    if (!made_of(constraint, "._-:=+&|()[]*"))
      throw InputError("--constraints: '" + constraint + "' is not features joined by & or |");
    add_job(jobs, {.constraint = constraint});
  }
  if (jobs.empty()) throw InputError("say where to run, with --nodes or --constraints");
  return jobs;
}

// The status file tells how the job ended after Slurm has forgotten it.
std::string script_of(const Order& order, const Submission& submission, const Job& job) {
  std::vector<std::string> command = order.campaign;
  command.insert(command.end(), {"--out", fs::absolute(submission.run_of(job))});
  return fmt::format(R"sh(#!/bin/sh
status_file={}
echo "cpus $(unset OMP_NUM_THREADS OMP_THREAD_LIMIT; nproc)" >"$status_file"
echo "online $(getconf _NPROCESSORS_ONLN)" >>"$status_file"
cd {} && {}
status=$?
echo "exit $status" >>"$status_file"
exit "$status"
)sh",
                     shell_words({fs::absolute(submission.file_of(job, ".status"))}),
                     shell_words({fs::current_path()}), shell_words(command));
}

std::vector<std::string> sbatch_command(const Order& order, const Submission& submission,
                                        const Job& job) {
  // A job that began again would find its own run in the way. A login node's limits are not meant
  // for the job.
  std::vector<std::string> command = {
      "sbatch",
      "--parsable",
      "--job-name=" + submission.name,
      job.node.empty() ? "--constraint=" + job.constraint : "--nodelist=" + job.node,
      "--nodes=1",
      "--ntasks=1",
      "--exclusive",
      "--no-requeue",
      "--propagate=NONE",
      "--output=" + output_pattern(fs::absolute(submission.file_of(job, ".log")))};
  const auto sets_memory = [](const std::string& option) {
    return option.starts_with("--mem=") || option.starts_with("--mem-per-");
  };
  // An exclusive job gets all the CPUs, but not all the memory.
  if (std::ranges::none_of(order.sbatch_options, sets_memory)) command.emplace_back("--mem=0");
  if (!order.partition.empty()) command.push_back("--partition=" + order.partition);
  if (!order.time.empty()) command.push_back("--time=" + order.time);
  command.insert(command.end(), order.sbatch_options.begin(), order.sbatch_options.end());
  command.insert(command.end(), {"--", fs::absolute(submission.file_of(job, ".sh"))});
  return command;
}

bool concerns_every_job(const std::string& complaint) {
  constexpr std::array kSigns = {
      "unrecognized option", "is ambiguous",      "an argument",
      "invalid --",          "invalid partition", "invalid account",
      "invalid qos",         "invalid numeric",   "time limit is invalid"};
  const std::string text = lower_case(complaint);
  return std::ranges::any_of(
      kSigns, [&](const char* sign) { return text.find(sign) != std::string::npos; });
}

void send(const Order& order, const Submission& submission, Job& job) {
  replace_file(submission.file_of(job, ".sh"), script_of(order, submission, job));
  const Reply reply = ask(sbatch_command(order, submission, job));
  for (const std::string& line : reply.lines) {
    const std::string id = line.substr(0, line.find(';'));
    if (reply.ok && id.find_first_not_of("0123456789") == std::string::npos && !id.empty())
      job.id = id;
  }
  job.fate = job.id.empty() ? Fate::kNotSubmitted : Fate::kPending;
  job.reason = job.id.empty() ? reply.complaint() : "";
}

}  // namespace

Submission prepare(const Order& order) {
  check_time(order.time);
  for (const std::string& option : order.sbatch_options) check_sbatch_option(option);
  Submission submission{.folder = order.folder};
  submission.jobs = jobs_of(order);
  submission.name = fmt::format("tierbench-{:08x}", std::random_device{}());
  if (submission.folder.empty()) {
    submission.folder = fmt::format("submissions/{:%Y%m%dT%H%M%SZ}-{}",
                                    fmt::gmtime(std::time(nullptr)), submission.name);
  }
  const fs::path& folder = submission.folder;
  if (fs::exists(folder) && !(fs::is_directory(folder) && fs::is_empty(folder)))
    throw InputError(folder.string() + ": is in use; name a new folder, or use --gather");
  // sbatch refuses a script with a DOS line break, and a listing of paths goes by lines.
  if (fs::absolute(folder).native().find_first_of("\r\n") != std::string::npos)
    throw InputError(folder.string() + ": the path holds a line break");
  return submission;
}

std::string dry_run_text(const Order& order, const Submission& submission) {
  std::string text;
  for (const Job& job : submission.jobs) {
    text += shell_words(sbatch_command(order, submission, job)) + "\n";
    for (const std::string& line : split(script_of(order, submission, job), "\n"))
      text += "    " + line + "\n";
  }
  return text;
}

void submit(const Order& order, Submission& submission, const std::function<bool()>& interrupted) {
  ask({"sbatch", "--version"});  // without Slurm, no folder is made
  const fs::path& folder = submission.folder;
  std::error_code error;
  fs::create_directories(folder / "jobs", error);
  if (error)
    throw InputError(fmt::format("{}: cannot be created: {}", folder.string(), error.message()));

  for (Job& job : submission.jobs) job.reason = "interrupted";
  for (Job& job : submission.jobs) {
    if (!interrupted()) send(order, submission, job);
    if (&job == &submission.jobs.front() && concerns_every_job(job.reason)) {
      fs::remove_all(folder / "jobs");
      fs::remove(folder, error);
      throw InputError("sbatch: " + job.reason);
    }
    save_submission(submission);
  }
}

}  // namespace tb::slurm
