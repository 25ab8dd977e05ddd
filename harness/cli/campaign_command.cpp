#include "cli/campaign_command.h"

#include <fmt/format.h>

#include <random>

#include <nlohmann/json.hpp>
#include "cli/commands.h"
#include "cli/python.h"
#include "execute/passes.h"
#include "execute/working_folder.h"
#include "judge/requirement.h"
#include "plan/plan_run.h"
#include "plan/plan_text.h"
#include "records/run_folder.h"
#include "render/summary.h"
#include "render/verdicts_json.h"
#include "support/files.h"
#include "support/json_text.h"
#include "support/text.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

namespace fs = std::filesystem;

std::map<std::string, fs::path> peers_from(const CampaignOptions& options) {
  std::map<std::string, fs::path> peers;
  for (const std::string& typed : options.peers) {
    const size_t mark = typed.find('=');
    if (mark == std::string::npos || mark == 0 || mark + 1 == typed.size())
      throw InputError(fmt::format("--peer {}: expected NAME=DIR", typed));
    const std::string name = typed.substr(0, mark);
    if (!peers.emplace(name, ArmContext{}.locate_folder(typed.substr(mark + 1))).second)
      throw InputError(fmt::format("--peer {}: given twice", name));
  }
  return peers;
}

Overrides overrides_from(const CampaignOptions& options) {
  Overrides overrides{.model = options.model};
  for (const auto& name : options.levels)
    overrides.levels.push_back(parse_enum<Level>(name, "level"));
  for (const auto& name : options.phases)
    overrides.phases.push_back(parse_enum<Phase>(name, "phase"));
  for (const auto& name : options.formats) overrides.formats.emplace_back(parse_format(name).name);
  for (const auto& count : options.threads) overrides.threads.push_back(parse_threads(count));
  if (!options.budget.empty()) overrides.budget = parse_enum<Budget>(options.budget, "budget");
  overrides.peers = peers_from(options);
  return overrides;
}

// Those that shape the measurement or the exit status.
std::string options_text(const CampaignOptions& options) {
  std::string text;
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    if (!values.empty() && !values.front().empty())
      text += fmt::format(" --{} {}", flag, shell_quoted(fmt::to_string(fmt::join(values, ","))));
  };
  for (const auto& [name, folder] : peers_from(options))
    add("peer", {name + "=" + recorded_path(folder)});
  add("levels", options.levels);
  add("phases", options.phases);
  add("formats", options.formats);
  add("threads", options.threads);
  add("model", {recorded_path(options.model)});
  add("budget", {options.budget});
  add("likwid", {options.likwid_group});
  add("require", {options.require});
  return text;
}

void refuse_to_overwrite(const fs::path& folder) {
  if (holds_run(folder)) {
    throw InputError(folder.string() +
                     ": already holds a run; name another folder, or use --resume");
  }
}

bool meets_requirement(const Run& run, const Verdicts& verdicts, const CampaignOptions& options) {
  if (options.require.empty()) return true;
  const std::vector<std::string> sentences =
      shortfalls(parse_enum<Requirement>(options.require, "requirement"), run, verdicts);
  for (const std::string& sentence : sentences)
    fmt::print(stderr, "tierbench: --require {} is not met: {}\n", options.require, sentence);
  return sentences.empty();
}

struct PlannedRun {
  Run run;
  FilePaths files;
};

PlannedRun plan_campaign(std::vector<Scenario> scenarios, const std::string& command,
                         const CampaignOptions& options) {
  const Request request = resolve_request(std::move(scenarios), overrides_from(options));
  if (!options.out.empty()) refuse_to_overwrite(options.out);
  Run run = plan_run(request, options.seed.value_or(std::random_device{}()), options.dry_run);
  run.command = command + options_text(options);
  run.likwid_group = options.likwid_group;
  return {std::move(run), request.files};
}

// Returns the run's new folder.
fs::path store_plan(const PlannedRun& planned, const CampaignOptions& options) {
  fs::path folder = options.out.empty() ? default_folder(planned.run.started, planned.run.name)
                                        : fs::path(options.out);
  begin_run(planned.run, planned.files, folder);
  fmt::print(stderr, "{}", plan_outline(planned.run));
  return folder;
}

int finish_campaign(Run& run, const fs::path& folder, const CampaignOptions& options) {
  run_passes(run, folder, {program_path(), "worker"});
  const Verdicts verdicts = judge(run);
  fmt::print("{}", options.json ? verdicts_document(verdicts) : summary_text(run, verdicts));
  // With --json, standard output holds nothing else.
  FILE* const notes = options.json ? stderr : stdout;
  fmt::print(notes, "\nRun: {}\n", folder.string());
  std::fflush(stdout);
  const int status = meets_requirement(run, verdicts, options) ? 0 : 1;
  if (!options.report) return status;
  const PythonResult report =
      draw_runs("reports", {"--out=" + (folder / "report").string()}, {folder});
  if (report.status == 0) fmt::print(notes, "Report: {}", report.output);
  return report.status == 0 ? status : 1;
}

}  // namespace

std::string recorded_path(const fs::path& path) {
  return path.is_absolute() ? path.filename() : path;
}

std::vector<CLI::Option*> add_measuring_options(CLI::App& app, CampaignOptions& options) {
  const auto value = [&](const char* name, auto& target, const char* type, const char* help) {
    return app.add_option(name, target, help)->type_name(type);
  };
  return {add_list(app, "--threads", options.threads,
                   "Thread counts or 'all'; the first is the headline's"),
          value("--model", options.model, "FILE|SHAPE", "A GGUF file or a named shape"),
          value("--budget", options.budget, "NAME", "quick, standard or thorough"),
          value("--out", options.out, "DIR", "The run's folder (default: under results/)"),
          value("--seed", options.seed, "N", "Replays a run's data and order"),
          app.add_flag("--dry-run", options.dry_run, "Print the plan, with its time and memory")};
}

void add_campaign_options(CLI::App& app, CampaignOptions& options) {
  CLI::Option* resume =
      app.add_option("--resume", options.resume, "Complete an interrupted run")->type_name("DIR");
  add_list(app, "--levels", options.levels, "Only these of kernel, gemm, model")->excludes(resume);
  add_list(app, "--phases", options.phases, "Only these of decode, prefill")->excludes(resume);
  add_list(app, "--formats", options.formats,
           "Only these formats; also those of an arm such as 'dot'")
      ->excludes(resume);
  for (CLI::Option* option : add_measuring_options(app, options)) option->excludes(resume);
  app.add_option("--peer", options.peers, "The build that the arm ggml:{NAME} means; repeatable")
      ->allow_extra_args(false)
      ->type_name("NAME=DIR")
      ->excludes(resume);
  app.add_option("--likwid", options.likwid_group, "Also count a likwid group, such as MEM")
      ->type_name("GROUP")
      ->excludes(resume);
  // An empty value, as from an unset variable in a CI script, must not open the gate.
  app.add_option("--require", options.require, "Exit with status 1 unless the run shows this")
      ->type_name("win|no-loss")
      ->transform(CLI::IsMember(all_names<Requirement>(), CLI::ignore_case).description(""))
      ->excludes("--dry-run");
  app.add_flag("--json", options.json, "Print verdicts.json");
  app.add_flag("--report", options.report, "Also write the report, into the run's folder");
}

int start_campaign(std::vector<Scenario> scenarios, const std::string& command,
                   const CampaignOptions& options) {
  PlannedRun planned = plan_campaign(std::move(scenarios), command, options);
  if (options.dry_run) {
    fmt::print("{}", options.json ? json_document(plan_json(planned.run)) : plan_text(planned.run));
    return 0;
  }
  return finish_campaign(planned.run, store_plan(planned, options), options);
}

fs::path measure_campaign(std::vector<Scenario> scenarios, const std::string& command,
                          const CampaignOptions& options) {
  PlannedRun planned = plan_campaign(std::move(scenarios), command, options);
  fs::path folder = store_plan(planned, options);
  run_passes(planned.run, folder, {program_path(), "worker"});
  return folder;
}

int resume_campaign(const CampaignOptions& options) {
  const fs::path folder = run_folder(options.resume);
  if (is_imported_run(folder))
    throw InputError(folder.string() + ": is an imported run, which has nothing to resume");
  Run run = reopen_run(folder);
  return finish_campaign(run, folder, options);
}

}  // namespace tb::cli
