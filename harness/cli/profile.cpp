#include <fmt/format.h>

#include <memory>
#include <nlohmann/json.hpp>

#include "arms/parse.h"
#include "cli/campaign_command.h"
#include "cli/commands.h"
#include "judge/op_profile.h"
#include "levels/roofs.h"
#include "machine/cpu_lock.h"
#include "measure/sampler.h"
#include "measure/statistics.h"
#include "render/op_table.h"
#include "support/json_text.h"
#include "variants/registry.h"

namespace tb::cli {
namespace {

struct PhaseProfile {
  Workload workload;
  double ns = 0;
  std::vector<OpShare> ops;
};

// Each pass starts the engine anew. The first also checks its products.
PhaseProfile profile_cell(const ArmChoice& choice, const WantedCell& cell,
                          const TrialSetting& setting, int passes) {
  if (!cell.impossible.empty()) throw InputError(cell.impossible);
  if (const std::string misfit = choice.kind->why_unfit(choice, cell.workload); !misfit.empty())
    throw InputError(misfit);
  std::vector<ArmSamples> samples;
  for (int pass = 0; pass < passes; ++pass) {
    Arena arena;
    CellResources resources(binding_of(cell.workload.team()), arena);
    const auto arm = make_arm(choice, resources);
    const auto trial = make_trial(cell.workload, setting, resources);
    Sampling sampling{.seconds_per_arm = cell.seconds_per_arm, .profiled = {0}};
    if (pass > 0) sampling.spared_the_check = {0};
    try {
      samples.push_back(sample_paired(*trial, std::array{arm.get()}, sampling).front());
    } catch (const ArmFault& fault) {
      throw std::runtime_error(choice.id() + " " + fault.what());
    }
  }
  std::vector<const ArmSamples*> each;
  std::vector<double> times;
  for (const ArmSamples& pass : samples) {
    each.push_back(&pass);
    times.push_back(median(pass.ns));
  }
  return {cell.workload, median(times), op_shares(each)};
}

void print_profiles(const std::vector<PhaseProfile>& profiles, const ArmChoice& arm, bool as_json) {
  Json json = {{"build", arm.info.build}, {"phases", Json::array()}};
  std::string text = arm.info.build + "\n";
  for (const auto& [workload, ns, ops] : profiles) {
    const double speed = static_cast<double>(workload.tokens_per_call()) * 1e9 / ns;
    Json phase = {{"phase", name_of(workload.phase)},
                  {"label", label(workload)},
                  {"ns", ns},
                  {"tokens_per_second", speed}};
    for (const OpShare& op : ops)
      phase["ops"].push_back(
          {{"op", op.op}, {"format", op.format}, {"weights", op.weights}, {"share", op.share}});
    json["phases"].push_back(phase);
    text += fmt::format("\n{}: {:.1f} tokens/s\n", label(workload), speed);
    for (const std::string& line : aligned(op_table(ops, ns))) text += "  " + line + "\n";
  }
  fmt::print("{}", as_json ? json_document(json) : text);
}

int run_profile(const std::string& build, const CampaignOptions& options) {
  ArmId id = parse_arm(build);
  if (!kind_of(id).own_engine())
    throw InputError(build + ": expected a build, as in ggml:../llama.cpp");
  id.format = kAllFormats;
  const ClaimSpec claim{.baselines = {id},
                        .candidates = {id},
                        .levels = {Level::kModel},
                        .model = {.layers = {kWholeModel}}};
  const Request request =
      resolve_request({{.budget = Budget::kQuick, .claims = {claim}}}, overrides_from(options));
  const ArmChoice& arm = request.arms.begin()->second;
  if (!arm.runnable()) throw InputError(arm.info.unavailable);
  build_shared_modules();
  hold_own_cpus();
  const TrialSetting setting{1, measure_dram_bytes(), request.files};
  std::vector<PhaseProfile> profiles;
  for (const WantedClaim& wanted : request.claims) {
    for (const WantedCell& cell : wanted.cells)
      profiles.push_back(profile_cell(arm, cell, setting, allowance_of(request.budget).passes));
  }
  print_profiles(profiles, arm, options.json);
  return 0;
}

Action define_profile(CLI::App& app) {
  const auto build = std::make_shared<std::string>();
  const auto options = std::make_shared<CampaignOptions>();
  app.add_option("build", *build, "ggml:DIR")->required();
  add_value(app, "--model", options->model, "FILE|SHAPE", "A GGUF file or a named shape")
      ->required();
  add_list(app, "--phases", options->phases, "Only these of decode, prefill");
  add_list(app, "--threads", options->threads, "Thread counts or 'all'");
  add_value(app, "--budget", options->budget, "NAME", "quick (the default), standard or thorough");
  add_engine_options(app, *options);
  app.add_flag("--json", options->json, "Print JSON");
  return [=] { return run_profile(*build, *options); };
}

const Registration kProfile({"profile",
                             "Show each op's share of a model's time in one llama.cpp build", 56,
                             define_profile});

}  // namespace
}  // namespace tb::cli
