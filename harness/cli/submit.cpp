#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <memory>

#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "machine/process.h"
#include "slurm/order.h"
#include "slurm/watch.h"
#include "support/files.h"
#include "variants/module_build.h"

namespace tb::cli {
namespace {

struct SubmitOptions {
  std::vector<std::string> scenarios;
  CampaignOptions campaign;
  std::vector<const CLI::Option*> passed_on;
  slurm::Order order;
  std::string gather;
  double patience = 300;
  bool no_wait = false;
};

volatile std::sig_atomic_t interruption = 0;

bool was_interrupted() { return interruption != 0; }

// The first Ctrl-C ends the waiting in good order; a second ends the program.
void catch_interruption() {
  struct sigaction action{};
  action.sa_handler = [](int) { interruption = 1; };
  action.sa_flags = SA_RESETHAND | SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

// Plans the campaign as the jobs will, which refuses all that they would. A child does it, because
// planning loads the arms' code and may set environment variables, which the jobs would inherit.
void check_campaign(const SubmitOptions& options) {
  CampaignOptions trial = options.campaign;
  trial.dry_run = true;
  trial.out.clear();
  // Only a node knows how many threads it has.
  for (const std::string& count : trial.threads) parse_threads(count);
  trial.threads.clear();

  Child planner = Child::fork([&](int output) {
    dup2(open("/dev/null", O_WRONLY), STDOUT_FILENO);
    try {
      std::vector<Scenario> scenarios(options.scenarios.size());
      std::ranges::transform(options.scenarios, scenarios.begin(), load_scenario);
      start_campaign(std::move(scenarios), "", trial);
    } catch (const InputError& error) {
      write_all(output, std::string(error.what()) + "\n", "a message");
    }
  });
  const ChildOutput refusal = planner.finish();
  if (!refusal.lines.empty()) throw InputError(std::string(trim(refusal.text())));
  if (!refusal.exit.ok())
    throw std::runtime_error("planning the campaign " + refusal.exit.describe());
}

std::vector<std::string> job_command(const SubmitOptions& options) {
  std::vector<std::string> command = {program_path(), "run"};
  for (const std::string& name : options.scenarios)
    command.push_back(name.starts_with('-') ? "./" + name : name);
  for (const CLI::Option* option : options.passed_on) {
    for (const std::string& value : option->results()) {
      command.push_back(option->get_name());
      if (option->get_items_expected_max() > 0) command.push_back(value);
    }
  }
  return command;
}

int gather_runs(slurm::Submission& submission, const SubmitOptions& options) {
  slurm::Watch watch(submission, options.patience);
  bool followed = true;
  if (!options.no_wait) {
    fmt::print(stderr, "Waiting for the jobs of {}; Ctrl-C leaves them running\n",
               submission.folder.string());
    followed = watch.wait(was_interrupted);
  } else if (!watch.look()) {
    fmt::print(stderr, "Slurm does not answer; these are the fates as last seen\n");
    followed = false;
  }
  fmt::print("{}", options.campaign.json ? outcome_json(submission) : outcome_text(submission));
  const auto lost = [](const slurm::Job& job) {
    return job.ended() && job.fate != slurm::Fate::kComplete;
  };
  return followed && std::ranges::none_of(submission.jobs, lost) ? 0 : 1;
}

int submit_campaign(SubmitOptions& options) {
  if (options.scenarios.empty()) options.scenarios.emplace_back("quick");
  options.order.campaign = job_command(options);
  options.order.folder = options.campaign.out;
  slurm::Submission submission = prepare(options.order);
  check_campaign(options);
  if (options.campaign.dry_run) {
    fmt::print("{}", dry_run_text(options.order, submission));
    return 0;
  }
  build_all_tiers();  // the nodes may have other CPUs
  catch_interruption();
  submit(options.order, submission, was_interrupted);
  return gather_runs(submission, options);
}

// Those of `run`. Three mean something else here, and the jobs get the rest.
void add_run_options(CLI::App& app, SubmitOptions& options) {
  add_campaign_options(app, options.campaign);
  app.remove_option(app.get_option("--resume"));
  CLI::Option* json = app.get_option("--json")->description("Print the jobs' fates as JSON");
  const std::vector<const CLI::Option*> own = {
      app.get_help_ptr(), json,
      app.get_option("--out")->description("Gathers the runs (default: under submissions/)"),
      app.get_option("--dry-run")->description("Print what would be submitted")->excludes(json)};
  for (const CLI::Option* option : app.get_options()) {
    if (std::ranges::count(own, option) == 0) options.passed_on.push_back(option);
  }
}

void add_slurm_options(CLI::App& app, slurm::Order& order) {
  CLI::Option* nodes =
      add_value(app, "--nodes", order.nodes, "LIST", "A job on each of these, as in a,n[01-04]")
          ->allow_extra_args(false);
  add_list(app, "--constraints", order.constraints, "A job for each, as in zen4,intel&avx512")
      ->excludes(nodes);
  app.add_option("--partition", order.partition, "The jobs' partition")->type_name("NAME");
  app.add_option("--time", order.time, "Each job's time limit, as for sbatch")->type_name("TIME");
  add_value(app, "--sbatch", order.sbatch_options, "OPTION",
            "For sbatch, as in --sbatch=--account=x")
      ->allow_extra_args(false);
}

Action define_submit(CLI::App& app) {
  const auto options = std::make_shared<SubmitOptions>();
  add_run_options(app, *options);
  app.add_option("scenario", options->scenarios, "Names or TOML files; default: quick");
  add_slurm_options(app, options->order);
  const std::vector<CLI::Option*> for_submitting = app.get_options();
  CLI::Option* gather =
      add_value(app, "--gather", options->gather, "DIR", "Wait for an earlier submission");
  for (CLI::Option* option : for_submitting) {
    if (option != app.get_help_ptr() && !option->check_name("--json")) option->excludes(gather);
  }
  app.add_flag("--no-wait", options->no_wait, "Print the jobs' fates now, and leave them running");
  add_value(app, "--patience", options->patience, "SECONDS",
            "How long to wait for a node that is out of service (default: 300)");
  return [=] {
    if (!(options->patience >= 0)) throw InputError("--patience: give 0 or more seconds");
    if (gather->count() == 0) return submit_campaign(*options);
    slurm::Submission submission = slurm::load_submission(options->gather);
    catch_interruption();
    return gather_runs(submission, *options);
  };
}

const Registration kSubmit({"submit", "Run scenarios on many machines, through Slurm", 55,
                            define_submit});

}  // namespace
}  // namespace tb::cli
