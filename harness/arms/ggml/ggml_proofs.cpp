#include "arms/ggml/ggml_proofs.h"

#include <fmt/format.h>

#include <map>

#include "arms/ggml/ggml_kind.h"
#include "ggml/build_proof.h"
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
    graphs.checks = graph_checks(build, *arm.format, {repacks(arm), experts}, seed);
    graphs.cached.emplace(subject + (repack ? "repacked" : "plain") + (experts ? "" : " dense"));
  }
  return {dot, graphs};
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
