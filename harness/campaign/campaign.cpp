#include "campaign/campaign.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "arms/ggml_choice.h"
#include "campaign/costs.h"
#include "campaign/plan_limits.h"
#include "campaign/planner.h"
#include "campaign/rehearsal.h"
#include "campaign/steps.h"
#include "findings/dead_ends.h"
#include "ggml/build.h"
#include "machine/address_space.h"
#include "machine/cpu_lock.h"
#include "machine/description.h"
#include "machine/warnings.h"
#include "results/archive.h"
#include "results/evidence.h"
#include "results/folder_claim.h"
#include "results/json_text.h"
#include "results/run_json.h"
#include "variants/proof.h"
#include "variants/registry.h"

namespace tb {
namespace {

// The rest is for the system, and for the estimate's own error.
constexpr double kUsableMemory = 0.85;

ArmInfo describe_arm(const ArmChoice& arm) {
  const Variant& variant = arm.variant;
  const tb_kernel* kernel = variant.kernel;
  return {.variant = variant.id,
          .tier = variant.tier->name,
          .features = variant.tier->features,
          .exactness = parse_enum<Exactness>(to_string(variant.exactness), "exactness"),
          .activations = std::string(variant.activations->name),
          .layout = variant.layout,
          .roof = kernel != nullptr && kernel->roof != nullptr ? kernel->roof : "",
          .tile_tokens = kernel != nullptr ? kernel->tile_tokens : 1,
          .by_token = arm.grouping == Grouping::kTokenByToken,
          .compiler = variant.compiler,
          .flags = variant.flags,
          .source_hash = variant.source_hash,
          .unavailable = variant.unavailable,
          .build = arm.ggml != nullptr ? arm.ggml->description : "",
          .matrix_variant = arm.ggml != nullptr ? matrix_proof_id(arm) : ""};
}

// The arms, emulated where they cannot run.
std::vector<Variant> variants_to_prove(const Request& request) {
  std::map<std::string, Variant> variants;
  for (const auto& [id, arm] : request.arms) {
    if (arm.ggml != nullptr) continue;
    const Variant& variant = arm.variant;
    variants.emplace(variant.id, variant.kernel != nullptr
                                     ? variant
                                     : emulated_variant(variant).value_or(variant));
  }
  std::vector<Variant> list;
  list.reserve(variants.size());
  for (auto& [id, variant] : variants) list.push_back(std::move(variant));
  return list;
}

void prove_builds(const Request& request, Run& run) {
  for (const auto& [id, arm] : request.arms) {
    if (arm.ggml == nullptr) continue;
    if (arm.runnable()) fmt::print(stderr, "Proving {}\n", id);
    for (const Proof& proof : prove_ggml_arm(arm, run.seed)) {
      run.proofs[proof.id] = to_json(proof);
      if (proof.requantized()) run.arms[id].exactness = Exactness::kRequantized;
    }
  }
}

void prove_arms(const Request& request, Run& run) {
  const std::vector<Variant> variants = variants_to_prove(request);
  prove_builds(request, run);
  if (variants.empty()) return;
  fmt::print(stderr, "Proving {}\n", counted(variants.size(), "variant"));
  const ProofOptions options{.jobs = all_threads(host_topology(), Placement::kSpread)};
  for (const Proof& proof : prove_all(variants, run.seed, options))
    run.proofs[proof.id] = to_json(proof);
}

// Those that may be timed. An arm that does not come through fails its proof after all.
std::map<std::string, ArmSpeed> rehearse_arms(const Request& request, Run& run) {
  std::map<std::string, ArmSpeed> speeds;
  for (const auto& [id, arm] : request.arms) {
    if (!arm.runnable() || !failed_proof(run, id).empty()) continue;
    const Rehearsal rehearsal = rehearse(arm);
    if (rehearsal.failure == Failure::kNone) {
      speeds[id] = rehearsal.speed;
      continue;
    }
    // A build is rehearsed through its graphs, and shares the proof of its vec_dot with other arms.
    Json& proof = run.proofs[arm.ggml != nullptr ? matrix_proof_id(arm) : arm.variant.id];
    proof["status"] = name_of(ProofStatus::kFail);
    proof["failure"] = name_of(rehearsal.failure);
    proof["reason"] = rehearsal.reason;
  }
  return speeds;
}

void compile_engines(const WantedClaim& wanted, const Request& request) {
  if (wanted.cells.back().workload.level != Level::kModel) return;
  for (const std::string& id : {wanted.claim.baseline, wanted.claim.candidate}) {
    const ArmChoice& arm = request.arms.at(id);
    if (arm.ggml != nullptr && arm.runnable() && !arm.ggml->tree.llama.empty())
      engine_program(*arm.ggml);
  }
}

std::string totals_line(const Run& run) {
  const auto cells =
      std::ranges::count_if(run.plan.cells, [](const Cell& cell) { return !cell.arms.empty(); });
  return fmt::format("{} in {} passes: about {} and {} of memory\n", counted(cells, "cell"),
                     run.plan.passes, format_duration(estimated_seconds(run)),
                     format_bytes(run.plan.peak_bytes()));
}

void check_resumable(const Run& run, const std::filesystem::path& folder) {
  const Json host = describe_host();
  for (const char* key : {"cpu", "features", "cores", "logical_cpus", "caches"}) {
    if (run.machine.value(key, Json()) != host.at(key)) {
      throw InputError(
          fmt::format("{}: begun on another machine: '{}' differs", folder.string(), key));
    }
  }
  // They decide the code that both arms share.
  if (run.machine.value("disabled_tiers", disabled_tiers()) != disabled_tiers())
    throw InputError(folder.string() + ": begun with another TIERBENCH_DISABLE");
  check_files_unchanged(folder);  // first, since reopening an arm runs its code
  const FilePaths files = load_file_paths(folder);
  for (const Cell& cell : run.plan.cells) {
    const Format* format = find_format(cell.workload.format);
    if (format == nullptr)
      throw InputError(folder.string() + ": unknown format '" + cell.workload.format + "'");
    for (const CellArm& seat : cell.arms) {
      const ArmInfo now = describe_arm(reopen_arm(seat.id, *format, files));
      const ArmInfo& then = run.arms.at(seat.id);
      const auto build_of = [](const ArmInfo& arm) {
        return std::tie(arm.source_hash, arm.compiler, arm.flags, arm.unavailable);
      };
      if (run.version != TB_VERSION || build_of(now) != build_of(then)) {
        throw InputError(
            fmt::format("{}: begun with another build of {}", folder.string(), seat.id));
      }
    }
  }
}

}  // namespace

Run plan_run(const Request& request, uint32_t seed, bool dry_run) {
  refuse_oversized_request(request);
  if (!dry_run) hold_own_cpus();
  Run run{.started = utc_now(),
          .version = TB_VERSION,
          .budget = name_of(request.budget),
          .seed = seed,
          .machine = describe_host(),
          .scenarios = request.scenarios};
  run.machine["disabled_tiers"] = disabled_tiers();
  for (const ScenarioInfo& scenario : request.scenarios)
    run.name += (run.name.empty() ? "" : "+") + scenario.name;
  for (const auto& [id, arm] : request.arms) run.arms[id] = describe_arm(arm);
  if (!dry_run) prove_arms(request, run);

  std::map<std::string, ArmSpeed> speeds = rehearse_arms(request, run);
  std::set<std::string> timeable;
  for (const auto& [id, speed] : speeds) {
    if (failed_proof(run, id).empty()) timeable.insert(id);
  }
  // Now, so that an engine that does not compile stops nothing half way.
  for (const WantedClaim& wanted : request.claims) compile_engines(wanted, request);
  const Costs costs(request, std::move(speeds), measure_dram_bytes());
  // Read anew: a campaign that this one waited for has given its memory back.
  const auto memory = static_cast<double>(usable_memory());
  run.plan = make_plan(request, timeable, costs, kUsableMemory * memory);
  int threads = 1;
  for (const Cell& cell : run.plan.cells) {
    if (!cell.arms.empty()) threads = std::max(threads, cell.workload.threads);
  }
  run.warnings = measuring_warnings(threads);
  return run;
}

std::string plan_outline(const Run& run) {
  std::set<std::string> omissions;
  for (const Claim& claim : run.plan.claims) {
    for (const Comparison& comparison : claim.comparisons) {
      if (comparison.skipped.empty()) continue;
      const Workload& workload = run.plan.workload(comparison);
      omissions.insert(fmt::format("Will not run {} {}: {}\n", workload.format, label(workload),
                                   comparison.skipped));
    }
  }
  std::string text;
  for (const std::string& line : omissions) text += line;
  for (const std::string& line : known_dead_ends(run)) text += line + "\n";
  for (const std::string& warning : run.warnings) text += "Warning: " + warning + "\n";
  return text + totals_line(run);
}

std::string plan_text(const Run& run) {
  std::string text;
  for (const Cell& cell : run.plan.cells) {
    if (cell.arms.empty()) continue;
    const double seconds =
        cell.estimated_seconds * (cell.passes > 0 ? cell.passes : run.plan.passes) +
        cell.estimated_quality_seconds;
    text += fmt::format("{:7}{:7}{:>2} arms {:>12} {:>8}  {}\n", name_of(cell.workload.level),
                        cell.workload.format, cell.arms.size(), format_duration(seconds),
                        format_bytes(cell.estimated_bytes), label(cell.workload));
  }
  for (const auto& [id, arm] : run.arms) {
    if (!arm.unavailable.empty()) text += fmt::format("Will not run {}: {}\n", id, arm.unavailable);
    if (const std::string failure = failed_proof(run, id); !failure.empty())
      text += fmt::format("Will not run: {}\n", failure);
  }
  return text + plan_outline(run);
}

std::string plan_json(const Run& run) {
  Json json = {{"estimated_seconds", estimated_seconds(run)},
               {"estimated_bytes", run.plan.peak_bytes()}};
  to_json(json, run.plan);
  return json_document(std::move(json));
}

std::filesystem::path default_folder(const Run& run) {
  return create_dated_folder(std::filesystem::path("results") / folder_name(host_cpu()),
                             run.started, run.name);
}

Run reopen_run(const std::filesystem::path& folder) {
  hold_run_folder(folder);
  Run run = load_run(folder);
  if (run.complete) {
    remove_working_files(folder);
    return run;
  }
  check_resumable(run, folder);
  mend_samples(folder);
  hold_own_cpus();
  return run;
}

}  // namespace tb
