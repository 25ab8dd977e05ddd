#include "arms/ggml/ggml_proofs.h"

#include <fmt/format.h>

#include <map>

#include "arms/ggml/ggml_kind.h"
#include "ggml/build_proof.h"
#include "ggml/plug_in.h"
#include "proof/proof_cache.h"

namespace tb {
namespace {

// Most of it is the trace.
constexpr double kSecondsPerProof = 4;

struct Route {
  Proof blank;
  Checks checks;  // null if there is nothing to prove
  std::optional<CachedProof> cached;
};

std::array<Route, 2> routes_of(const ArmChoice& arm, uint64_t seed) {
  const std::string reason = arm.info.is_whole_build()
                                 ? "a whole build has output checks, and its formats have proofs"
                                 : arm.info.unavailable;
  Route dot{{.id = arm.info.variant, .reason = reason}};
  Route graphs{{.id = arm.info.matrix_variant, .reason = reason}};
  if (reason.empty()) {
    const GgmlBuild& build = *build_of(arm);
    const bool repack = repacks(arm) && build.repacks(arm.format);
    const bool experts = !arm.info.id.has_mode(kDense);
    dot.checks = dot_checks(build, *arm.format, seed);
    // The shim and the build that lent the oracle count too.
    const std::string subject =
        fmt::format("{} {} {} {} ", build.hash, build.module.filename().string(),
                    arm.format->lender, arm.format->name);
    dot.cached.emplace(subject + "vec_dot");
    if (arm.info.id.has_mode(kPlug)) return {dot, graphs};
    graphs.checks = graph_checks(build, *arm.format, {repacks(arm), experts}, seed);
    graphs.cached.emplace(subject + (repack ? "repacked" : "plain") + (experts ? "" : " dense"));
  }
  return {dot, graphs};
}

// That of the kernel for the arm's format, unless any other that is plugged in fails.
Proof plug_in_proof(const ArmChoice& arm, uint64_t seed, ProofOptions options) {
  const Plugged plugged = best_for(*build_of(arm));
  options.on_done = nullptr;
  const std::vector<Proof> proofs = prove_plugged(plugged, seed, options);
  const auto failed = std::ranges::find(proofs, ProofStatus::kFail, &Proof::status);
  const auto own = std::ranges::find(plugged.kernels, arm.format, &Variant::format);
  Proof proof = failed != proofs.end() ? *failed : proofs[own - plugged.kernels.begin()];
  if (failed != proofs.end()) proof.reason = proof.id + " " + proof.reason;
  proof.id = arm.info.matrix_variant;
  return proof;
}

}  // namespace

std::vector<Proof> prove_builds(std::span<const ArmChoice> arms, uint64_t seed,
                                const ProofOptions& options) {
  std::vector<std::pair<Proof, Checks>> tasks;
  std::map<std::string, CachedProof> fresh;  // by the proof's id
  for (const ArmChoice& arm : arms) {
    bool proves = false;
    for (Route& route : routes_of(arm, seed)) {
      const std::string id = route.blank.id;
      // Both of a build's modes have the same vec_dot.
      if (std::ranges::any_of(tasks, [&](const auto& task) { return task.first.id == id; }))
        continue;
      if (arm.info.id.has_mode(kPlug) && arm.runnable() && id == arm.info.matrix_variant)
        route.blank = plug_in_proof(arm, seed, options);
      const auto known = route.cached && options.reuse ? route.cached->load() : std::nullopt;
      tasks.emplace_back(known.value_or(route.blank), known ? nullptr : route.checks).first.id = id;
      if (!route.cached || known) continue;
      fresh.emplace(id, *route.cached);
      proves = true;
    }
    if (proves && options.on_start) options.on_start(arm.id());
  }
  std::vector<Proof> proofs = prove_each(tasks, seed, options);
  for (const Proof& proof : proofs) {
    if (fresh.contains(proof.id)) fresh.at(proof.id).store(proof);
  }
  return proofs;
}

ProofCost build_proof_cost(const ArmChoice& arm) {
  ProofCost cost;
  for (const Route& route : routes_of(arm, 0)) {
    cost.proofs += route.cached ? 1 : 0;
    cost.cached += route.cached && route.cached->load() ? 1 : 0;
  }
  cost.seconds = kSecondsPerProof * (cost.proofs - cost.cached);
  return cost;
}

}  // namespace tb
