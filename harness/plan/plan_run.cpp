#include "plan/plan_run.h"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include "judge/evidence.h"
#include "levels/roofs.h"
#include "machine/cpu_lock.h"
#include "machine/description.h"
#include "machine/resource_limits.h"
#include "machine/warnings.h"
#include "plan/planner.h"
#include "plan/rehearsal.h"
#include "variants/best_choice.h"
#include "variants/registry.h"

namespace tb {
namespace {

// The rest is for the system, and for the estimate's own error.
constexpr double kUsableMemory = 0.85;

// Arms that cannot run here are proved in emulation, where that is possible.
void add_proofs(const Request& request, Run& run) {
  std::vector<ArmChoice> arms;
  for (const ArmKind* kind : arm_kinds()) {
    for (const auto& [id, arm] : request.arms) {
      if (arm.kind != kind) continue;
      std::optional<Variant>& variant = arms.emplace_back(arm).variant;
      if (variant && !arm.runnable()) variant = emulated_variant(*variant).value_or(*variant);
    }
  }
  const ProofOptions options{
      .jobs = parallel_jobs(), .reuse = true, .on_start = [](const std::string& subject) {
        fmt::print(stderr, "Proving {}\n", subject);
      }};
  for (const Proof& proof : prove_arms(arms, run.seed, options)) run.proofs[proof.id] = proof;
  for (auto& [id, arm] : run.arms) {
    if (proof_of(run, id).requantizes || matrix_proof_of(run, id).requantizes)
      arm.exactness = Exactness::kRequantized;
  }
}

// A target's rival that merely gives wrong values for some data is still one to beat. Each cell's
// output check decides whether it is right there.
bool may_be_timed(const Request& request, const Run& run, const std::string& id) {
  if (failed_proof(run, id).empty()) return true;
  const auto is_harmless = [](const Proof& proof) {
    return proof.status != ProofStatus::kFail || proof.failure == Failure::kWrongValue;
  };
  std::set<const WantedClaim*> as_rival;
  for (const Target& target : request.targets) {
    for (const int claim : target.claims) as_rival.insert(&request.claims[claim]);
  }
  return is_harmless(proof_of(run, id)) && is_harmless(matrix_proof_of(run, id)) &&
         std::ranges::none_of(request.claims, [&](const WantedClaim& wanted) {
           return wanted.claim.candidate == id ||
                  (wanted.claim.baseline == id && !as_rival.contains(&wanted));
         });
}

// The speeds of the arms that may be timed. An arm that fails its rehearsal fails its proof too.
std::map<std::string, ArmSpeed> rehearse_arms(const Request& request, Run& run) {
  std::map<std::string, ArmSpeed> speeds;
  for (const auto& [id, arm] : request.arms) {
    if (!arm.runnable() || !may_be_timed(request, run, id)) continue;
    const Rehearsal rehearsal = rehearse(arm);
    speeds[id] = rehearsal.speed;
    if (rehearsal.failure == Failure::kNone) continue;
    const std::string& key =
        arm.info.matrix_variant.empty() ? arm.info.variant : arm.info.matrix_variant;
    Proof& proof = run.proofs[key];
    proof.id = key;
    proof.status = ProofStatus::kFail;
    proof.failure = rehearsal.failure;
    proof.reason = rehearsal.reason;
  }
  std::erase_if(speeds, [&](const auto& arm) { return !may_be_timed(request, run, arm.first); });
  return speeds;
}

size_t dram_bytes_for(const Request& request) {
  for (const WantedClaim& claim : request.claims) {
    for (const WantedCell& cell : claim.cells) {
      if (cell.workload.regime == Regime::kDram) return measure_dram_bytes();
    }
  }
  return assumed_dram_bytes();
}

}  // namespace

ProofCost proof_cost(const Request& request) {
  ProofCost sum;
  for (const auto& [id, arm] : request.arms) {
    const ProofCost cost = arm.kind->proof_cost(arm);
    sum = {sum.proofs + cost.proofs, sum.cached + cost.cached, sum.seconds + cost.seconds};
  }
  sum.seconds /= std::clamp(sum.proofs - sum.cached, 1, parallel_jobs());
  return sum;
}

Run plan_run(const Request& request, uint32_t seed, bool dry_run) {
  build_shared_modules();
  if (!dry_run) hold_own_cpus();
  Run run{.started = utc_now(),
          .version = TB_VERSION,
          .budget = name_of(request.budget),
          .seed = seed,
          .machine = describe_host(disabled_tiers()),
          .scenarios = request.scenarios,
          .best_choices = best_choices(host_cpu().name, host_cpu().microarchitecture),
          .review = request.review};
  for (const ScenarioInfo& scenario : request.scenarios)
    run.name += (run.name.empty() ? "" : "+") + scenario.name;
  for (const auto& [id, arm] : request.arms) run.arms[id] = arm.info;

  if (!dry_run) add_proofs(request, run);
  std::map<std::string, ArmSpeed> speeds = rehearse_arms(request, run);
  for (const WantedClaim& wanted : request.claims) {
    for (const std::string& id : {wanted.claim.baseline, wanted.claim.candidate}) {
      const ArmChoice& arm = request.arms.at(id);
      if (arm.runnable()) arm.kind->prepare(arm, wanted.cells.back().workload.level());
    }
  }

  if (request.engine) {
    request.engine->kind->prepare(*request.engine, Level::kModel);
    run.arms[request.engine->id()] = request.engine->info;
  }

  const Costs costs(request, std::move(speeds), dram_bytes_for(request));
  // Read anew: a campaign that this one waited for has given its memory back.
  run.plan = make_plan(request, costs, kUsableMemory * static_cast<double>(usable_memory()));
  int threads = 1;
  for (const Cell& cell : run.plan.cells) {
    if (!cell.arms.empty()) threads = std::max(threads, cell.workload.threads);
  }
  run.warnings = measuring_warnings(threads);
  if (run.machine.emulated) run.warnings.insert(run.warnings.begin(), kEmulatedSpeeds);
  return run;
}

}  // namespace tb
