#include "proof/attention_proof.h"

#include "ops/model_ops.h"
#include "proof/parity_attention.h"
#include "proof/proof_cache.h"
#include "proof/reachable_code.h"
#include "support/files.h"
#include "support/hash.h"

namespace tb {
namespace {

// A group of four queries, as in decode, and then a block of them. A query's product with a key
// and its share of a value each count as a row.
Trace trace_attention(ops::Attend attend, const Tier& tier, const Announce& announce) {
  const Code code = code_around(reinterpret_cast<const void*>(attend));
  std::vector<TracedPath> paths;
  for (const int queries : {4, 32}) {
    const AttentionCase shape{.keys = 48, .queries = queries};
    const GuardedAttention operands(shape, 1);
    announce(shape.describe());
    const TracedCall traced =
        trace_call(code, {DataKind::kQuantized, 2 * shape.keys, shape.key_size, queries}, announce,
                   [&] { attend(operands.call()); });
    if (!traced.refusal.empty()) return {.reason = traced.refusal};
    require_tier(traced.instructions, "it executes", tier);
    paths.push_back(traced.path);
  }
  return {.traced = true, .one_token = paths.front(), .tile = paths.back()};
}

Checks attention_checks(const AttentionVariant& variant, uint64_t seed) {
  return [&variant, seed](Proof& proof, const Announce& announce) {
    const ops::Attend attend = variant.module->model_ops->attend;
    if (!proof.emulated) {
      const ReachableCode code = reachable_code(read_module_file(variant.module_path),
                                                {address_in_file(reinterpret_cast<void*>(attend))});
      require_tier(code.by_feature, "it can execute", *variant.tier);
      if (code.has_state)
        throw ProofFailure(Failure::kRace, "it has a variable that threads share");
    }
    check_attention(attend, seed, proof.parity, announce);
    if (!proof.emulated) proof.trace = trace_attention(attend, *variant.tier, announce);
  };
}

CachedProof cached_attention(const AttentionVariant& variant) {
  return CachedProof(variant.id() + " " + hash_of(read_file(variant.module_path)));
}

}  // namespace

std::vector<Proof> prove_attention(std::span<const AttentionVariant> variants, uint64_t seed,
                                   const ProofOptions& options) {
  std::vector<std::pair<Proof, Checks>> tasks;
  for (const AttentionVariant& variant : variants) {
    const bool emulated = variant.module_path.empty();
    if (const auto known = options.reuse ? cached_attention(variant).load() : std::nullopt) {
      tasks.emplace_back(*known, nullptr);
      continue;
    }
    if (options.on_start) options.on_start(variant.id());
    tasks.emplace_back(Proof{.id = variant.id(),
                             .emulated = emulated,
                             .trace = {.reason = emulated ? "emulated" : "the proof ended early"}},
                       attention_checks(variant, seed));
  }
  std::vector<Proof> proofs = prove_each(tasks, seed, options);
  for (size_t i = 0; i < proofs.size(); ++i) {
    if (tasks[i].second && !proofs[i].emulated) cached_attention(variants[i]).store(proofs[i]);
  }
  return proofs;
}

}  // namespace tb
