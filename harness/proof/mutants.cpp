#include "proof/mutants.h"

#include "support/files.h"
#include "variants/module.h"

namespace tb {

MutantResult judge_mutant(const std::string& name, Failure expected, const Proof& proof) {
  const auto result = [&](ProofStatus status, const std::string& reason) {
    return MutantResult{name, expected, status, reason};
  };
  if (proof.status == ProofStatus::kNotRun) return result(ProofStatus::kNotRun, proof.reason);
  if (proof.failure == expected) return result(ProofStatus::kPass, proof.reason);
  if (proof.status == ProofStatus::kFail)
    return result(ProofStatus::kFail, "it fails for another reason: " + proof.reason);
  if (expected == Failure::kMissingInstruction && !proof.trace.traced)
    return result(ProofStatus::kNotRun, proof.trace.reason);
  return result(ProofStatus::kFail, "it passes the proof, which therefore cannot be trusted");
}

std::vector<MutantResult> run_mutants(uint64_t seed, int jobs) {
  // Listed here and not by the module, so that a mutant that is missing from it is noticed.
  std::vector<MutantResult> mutants = {{"perturbed", Failure::kWrongExactSum},
                                       {"saturating", Failure::kWrongValue},
                                       {"fallback", Failure::kMissingInstruction},
                                       {"overread", Failure::kCrash}};
  const std::filesystem::path path = module_dir() / "mutants.so";
  if (!std::filesystem::exists(path)) throw std::runtime_error(path.string() + " was not built");
  const Tier& tier = try_module(path, nullptr);
  const Module module = load_module(path, tier, missing_for(tier, host_cpu()));
  std::vector<Variant> variants;
  for (const MutantResult& mutant : mutants) {
    const auto found = std::ranges::find(module.variants, mutant.name, &Variant::name);
    if (found == module.variants.end())
      throw std::runtime_error(path.string() + " lacks the mutant " + mutant.name);
    variants.push_back(*found);
  }
  const std::vector<Proof> proofs = prove_all(variants, seed, {.jobs = jobs});
  for (size_t i = 0; i < mutants.size(); ++i)
    mutants[i] = judge_mutant(mutants[i].name, mutants[i].expected, proofs[i]);
  return mutants;
}

}  // namespace tb
