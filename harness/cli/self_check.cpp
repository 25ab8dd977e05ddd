#include <fmt/format.h>

#include <map>
#include <memory>
#include <nlohmann/json.hpp>
#include <random>

#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "execute/passes.h"
#include "execute/working_folder.h"
#include "machine/busy_process.h"
#include "plan/plan_run.h"
#include "plan/plan_text.h"
#include "records/run_folder.h"
#include "render/error_report.h"
#include "scenario/self_check.h"
#include "support/json_text.h"

namespace tb::cli {
namespace {

enum class Condition : uint8_t { kQuiet, kBusy };
constexpr auto enum_names(Condition /*unused*/) { return names("quiet", "busy"); }

// Each is kept in a folder named after its condition.
using ConditionRuns = std::map<Condition, Run>;

struct SelfCheckOptions {
  std::vector<std::string> levels;
  std::vector<std::string> conditions = all_names<Condition>();
  std::string budget = "standard";
  int size = 100;
  std::string out;
  std::string resume;
  bool dry_run = false;
  bool json = false;
};

// Adds the files that the run will need to `files`.
Run plan_condition(Condition condition, const SelfCheckOptions& options, FilePaths& files) {
  Overrides overrides{.budget = parse_enum<Budget>(options.budget, "budget")};
  for (const std::string& level : options.levels) {
    overrides.levels.push_back(parse_enum<Level>(level, "level"));
  }
  const bool busy = condition == Condition::kBusy;
  const SelfCheckPlan plan = plan_self_check("self-check-" + name_of(condition), overrides.levels,
                                             busy ? (options.size + 3) / 4 : options.size);
  const Request request = resolve_request({plan.scenario}, overrides);
  files.insert(request.files.begin(), request.files.end());
  Run run = plan_run(request, std::random_device{}(), options.dry_run);
  run.self_check = true;
  run.command = fmt::format("tierbench self-check --conditions {} --budget {} --size {}",
                            name_of(condition), options.budget, options.size);
  run.command += option_text("--levels", options.levels);
  if (busy) run.warnings.emplace_back("A busy process runs beside this run, on purpose.");
  if (!plan.not_recompiled.empty()) {
    run.warnings.push_back("Separately compiled kernels are left out: " +
                           without_folders(plan.not_recompiled));
  }
  return run;
}

std::vector<Condition> conditions_stored_in(const std::filesystem::path& folder) {
  std::vector<Condition> conditions = all_values<Condition>();
  std::erase_if(conditions, [&](Condition each) { return !holds_run(folder / name_of(each)); });
  return conditions;
}

ConditionRuns reopen_conditions(const std::filesystem::path& folder) {
  ConditionRuns runs;
  for (const Condition condition : conditions_stored_in(folder)) {
    runs[condition] = reopen_run(folder / name_of(condition));
  }
  if (runs.empty()) throw InputError(folder.string() + ": holds no self-check");
  return runs;
}

void finish_self_check(ConditionRuns runs, const std::filesystem::path& folder, bool as_json) {
  Json json;
  for (auto& [condition, run] : runs) {
    const std::filesystem::path own = folder / name_of(condition);
    if (!run.complete) {
      fmt::print(stderr, "{}: {}", run.name, plan_outline(run));
      std::optional<Child> neighbour;
      if (condition == Condition::kBusy) neighbour.emplace(start_busy_process(run.plan.dram_bytes));
      run_passes(run, own);
    }
    const ErrorRates rates = tally_errors(run, judge(run));
    json[name_of(condition)] = error_report_json(run, rates);
    if (!as_json) fmt::print("{}", error_report_text(run, rates));
    fmt::print(as_json ? stderr : stdout, "Run: {}\n\n", own.string());
    std::fflush(stdout);
  }
  if (as_json) fmt::print("{}", json_document(std::move(json)));
}

void print_condition_plans(const ConditionRuns& runs, bool as_json) {
  Json json;
  for (const auto& [condition, run] : runs) {
    json[name_of(condition)] = plan_json(run);
    if (!as_json) fmt::print("{}\n{}\n", run.name, plan_text(run));
    for (const std::string& warning : run.warnings) fmt::print(stderr, "{}\n", warning);
  }
  if (as_json) fmt::print("{}", json_document(std::move(json)));
}

void start_self_check(const SelfCheckOptions& options) {
  if (!options.out.empty() && !conditions_stored_in(options.out).empty()) {
    throw InputError(options.out +
                     ": already holds a self-check; name another folder, or use --resume");
  }
  FilePaths files;
  ConditionRuns runs;
  for (const auto& name : options.conditions) runs[parse_enum<Condition>(name, "condition")] = {};
  for (auto& [condition, run] : runs) run = plan_condition(condition, options, files);
  if (options.dry_run) {
    print_condition_plans(runs, options.json);
    return;
  }
  const std::filesystem::path folder =
      options.out.empty() ? default_folder(runs.begin()->second.started, "self-check")
                          : std::filesystem::path(options.out);
  for (const auto& [condition, run] : runs) begin_run(run, files, folder / name_of(condition));
  finish_self_check(std::move(runs), folder, options.json);
}

Action define_self_check(CLI::App& app) {
  const auto options = std::make_shared<SelfCheckOptions>();
  CLI::Option* resume = add_value(app, "--resume", options->resume, "DIR",
                                  "Complete a self-check, or print it again");
  const auto option = [&](const char* name, auto& target, const char* type, const char* help) {
    return add_value(app, name, target, type, help)->excludes(resume);
  };
  option("--levels", options->levels, "LIST", "Only these of kernel, gemm, model")->delimiter(',');
  option("--conditions", options->conditions, "LIST", "Only these of quiet, busy")->delimiter(',');
  option("--budget", options->budget, "NAME", "quick, standard or thorough");
  option("--size", options->size, "PERCENT", "Of the workloads; busy takes a quarter of that")
      ->check(CLI::Range(1, 100));
  option("--out", options->out, "DIR", "Gets a run for each condition (default: under results/)");
  app.add_flag("--dry-run", options->dry_run, "Print the plans, with their time and memory")
      ->excludes(resume);
  app.add_flag("--json", options->json, "Print JSON");
  return [=] {
    if (options->resume.empty()) {
      start_self_check(*options);
    } else {
      finish_self_check(reopen_conditions(options->resume), options->resume, options->json);
    }
    return 0;
  };
}

const Registration kSelfCheck({"self-check", "Measure the harness's own error rates here", 75,
                               define_self_check});

}  // namespace
}  // namespace tb::cli
