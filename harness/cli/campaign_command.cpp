#include "cli/campaign_command.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include <nlohmann/json.hpp>
#include "arms/parse.h"
#include "cli/commands.h"
#include "cli/python.h"
#include "execute/passes.h"
#include "execute/working_folder.h"
#include "ggml/engine_options.h"
#include "judge/requirement.h"
#include "machine/emulation.h"
#include "plan/plan_run.h"
#include "plan/plan_text.h"
#include "records/run_folder.h"
#include "render/markdown.h"
#include "render/summary.h"
#include "render/verdicts_json.h"
#include "support/json_text.h"
#include "support/text.h"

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

// Its path is absolute, since a scenario's own are relative to its file.
ArmId engine_from(const CampaignOptions& options) {
  return at_place("--engine", [&] {
    ArmId id = parse_arm(options.engine);
    if (!id.path.empty() && peer_name(id).empty()) id.path = kind_of(id).locate(id, {});
    return id;
  });
}

bool meets_requirement(const Run& run, const Verdicts& verdicts, const CampaignOptions& options) {
  if (options.require.empty()) return true;
  const std::vector<std::string> sentences =
      shortfalls(parse_enum<Requirement>(options.require, "requirement"), run, verdicts);
  for (const std::string& sentence : sentences)
    fmt::print(stderr, "tierbench: --require {} is not met: {}\n", options.require, sentence);
  return sentences.empty();
}

}  // namespace

Overrides overrides_from(const CampaignOptions& options) {
  Overrides overrides{.formats = options.formats,
                      .model = options.model,
                      .text = options.text,
                      .depth = options.depth,
                      .engine_options = parse_engine_options(options.engine_options)};
  for (const auto& name : options.levels)
    overrides.levels.push_back(parse_enum<Level>(name, "level"));
  for (const auto& name : options.phases)
    overrides.phases.push_back(parse_enum<Phase>(name, "phase"));
  for (const auto& count : options.threads) overrides.threads.push_back(parse_threads(count));
  if (!options.budget.empty()) overrides.budget = parse_enum<Budget>(options.budget, "budget");
  overrides.peers = peers_from(options);
  if (!options.engine.empty()) overrides.engine = engine_from(options);
  return overrides;
}

std::string options_text(const CampaignOptions& options) {
  std::string text;
  for (const auto& [name, folder] : peers_from(options))
    text += option_text("--peer", {name + "=" + recorded_path(folder)});
  text += option_text("--levels", options.levels);
  text += option_text("--phases", options.phases);
  text += option_text("--formats", options.formats);
  text += option_text("--threads", options.threads);
  text += option_text("--model", {recorded_path(options.model)});
  text += option_text("--text", {recorded_path(options.text)});
  if (options.depth) text += option_text("--depth", {std::to_string(*options.depth)});
  if (!options.engine.empty()) {
    ArmId engine = parse_arm(options.engine);
    if (engine.path.starts_with('/')) engine.path = recorded_path(engine_from(options).path);
    text += option_text("--engine", {engine.text()});
  }
  for (const std::string& each : options.engine_options)
    text += option_text("--engine-option", {each});
  text += option_text("--budget", {options.budget});
  text += option_text("--likwid", {options.likwid_group});
  text += option_text("--require", {options.require});
  return text;
}

int print_outcome(const Run& run, const fs::path& folder, const CampaignOptions& options) {
  const Verdicts verdicts = judge(run);
  fmt::print("{}", options.json       ? verdicts_document(verdicts)
                   : options.markdown ? markdown_text(run, verdicts)
                                      : summary_text(run, verdicts));
  // With --json or --markdown, standard output holds nothing else.
  FILE* const notes = options.json || options.markdown ? stderr : stdout;
  fmt::print(notes, "\nRun: {}\n", folder.string());
  if (run.review && notes == stdout)
    fmt::print("For the pull request: tierbench show {} --markdown\n",
               shell_quoted(folder.string()));
  std::fflush(stdout);
  const int status = meets_requirement(run, verdicts, options) ? 0 : 1;
  if (!options.report) return status;
  const PythonResult report =
      draw_runs("reports", {"--out=" + (folder / "report").string()}, {folder});
  if (report.status == 0) fmt::print(notes, "Report: {}", report.output);
  return report.status == 0 ? status : 1;
}

std::string recorded_path(const fs::path& path) {
  return path.is_absolute() ? path.filename() : path;
}

std::string option_text(std::string_view flag, const std::vector<std::string>& values) {
  if (values.empty() || values.front().empty()) return "";
  return fmt::format(" {} {}", flag, shell_quoted(fmt::to_string(fmt::join(values, ","))));
}

std::vector<CLI::Option*> add_measuring_options(CLI::App& app, CampaignOptions& options) {
  return {add_list(app, "--threads", options.threads,
                   "Thread counts or 'all'; the first is the headline's"),
          add_value(app, "--model", options.model, "FILE|SHAPE", "A GGUF file or a named shape"),
          add_value(app, "--budget", options.budget, "NAME", "quick, standard or thorough"),
          add_value(app, "--out", options.out, "DIR", "The run's folder (default: under results/)"),
          add_value(app, "--seed", options.seed, "N", "Replays a run's data and order"),
          app.add_flag("--dry-run", options.dry_run, "Print the plan, with its time and memory")};
}

std::vector<CLI::Option*> add_engine_options(CLI::App& app, CampaignOptions& options) {
  constexpr int64_t kLongestContext = 1 << 24;
  return {
      add_value(app, "--depth", options.depth, "N", "Tokens that are already in a model's context")
          ->check(CLI::Range(int64_t{0}, kLongestContext).description("")),
      add_value(
          app, "--engine-option", options.engine_options, "NAME=VALUE",
          "For a build's engine, by llama-bench's names: fa, ctk, ctv, b, ub, swa_full; repeatable")
          ->allow_extra_args(false)};
}

void add_campaign_options(CLI::App& app, CampaignOptions& options) {
  CLI::Option* resume =
      add_value(app, "--resume", options.resume, "DIR", "Complete an interrupted run");
  add_list(app, "--levels", options.levels, "Only these of kernel, gemm, model")->excludes(resume);
  add_list(app, "--phases", options.phases, "Only these of decode, prefill")->excludes(resume);
  add_list(app, "--formats", options.formats,
           "Only these formats; also those of an arm such as 'dot'")
      ->excludes(resume);
  for (CLI::Option* option : add_measuring_options(app, options)) option->excludes(resume);
  for (CLI::Option* option : add_engine_options(app, options)) option->excludes(resume);
  add_value(app, "--engine", options.engine, "ggml:DIR",
            "Run kernels' model level inside this llama.cpp build")
      ->excludes(resume);
  add_value(app, "--text", options.text, "FILE",
            "Check a model's quality on this text, which a build tokenizes")
      ->excludes(resume);
  add_value(app, "--peer", options.peers, "NAME=DIR",
            "The build that the arm ggml:{NAME} means; repeatable")
      ->allow_extra_args(false)
      ->excludes(resume);
  add_value(app, "--likwid", options.likwid_group, "GROUP",
            "Also count a likwid group, such as MEM")
      ->excludes(resume);
  // An empty value, as from an unset variable in a CI script, must not open the gate.
  app.add_option("--require", options.require, "Exit with status 1 unless the run shows this")
      ->type_name("win|no-loss")
      ->transform(CLI::IsMember(all_names<Requirement>(), CLI::ignore_case).description(""))
      ->excludes("--dry-run");
  app.add_flag("--json", options.json, "Print verdicts.json");
  app.add_flag("--markdown", options.markdown, "Print a block for a pull request")
      ->excludes("--json");
  app.add_flag("--report", options.report, "Also write the report, into the run's folder");
}

std::optional<Campaign> measure_campaign(std::vector<Scenario> scenarios,
                                         const std::string& command,
                                         const CampaignOptions& options) {
  const Overrides overrides = overrides_from(options);
  return measure_campaign(std::move(scenarios), overrides, command + options_text(options),
                          options);
}

std::optional<Campaign> measure_campaign(std::vector<Scenario> scenarios,
                                         const Overrides& overrides, const std::string& command,
                                         const CampaignOptions& options) {
  Run run;
  fs::path folder = options.out;
  {  // The request's arms are released before anything is timed.
    const Request request = resolve_request(std::move(scenarios), overrides);
    if (!folder.empty() && holds_run(folder))
      throw InputError(options.out + ": already holds a run; name another folder, or use --resume");
    if (is_emulated() && std::ranges::count(folder, "results") > 0)
      throw InputError(options.out + ": this CPU is emulated, and results/ is for real ones");
    run = plan_run(request, options.seed.value_or(std::random_device{}()), options.dry_run);
    run.command = command;
    run.likwid_group = options.likwid_group;
    if (options.dry_run) {
      const ProofCost proofs = proof_cost(request);
      fmt::print("{}",
                 options.json ? json_document(plan_json(run, proofs)) : plan_text(run, proofs));
      return std::nullopt;
    }
    if (folder.empty()) folder = default_folder(run.started, run.name);
    begin_run(run, request.files, folder);
  }
  fmt::print(stderr, "{}", plan_outline(run));
  run_passes(run, folder);
  return Campaign{std::move(run), folder};
}

int start_campaign(std::vector<Scenario> scenarios, const std::string& command,
                   const CampaignOptions& options) {
  const std::optional<Campaign> campaign = measure_campaign(std::move(scenarios), command, options);
  return campaign ? print_outcome(campaign->run, campaign->folder, options) : 0;
}

int resume_campaign(const CampaignOptions& options) {
  const fs::path folder = run_folder(options.resume);
  if (is_imported_run(folder))
    throw InputError(folder.string() + ": is an imported run, which has nothing to resume");
  Run run = reopen_run(folder);
  run_passes(run, folder);
  return print_outcome(run, folder, options);
}

}  // namespace tb::cli
