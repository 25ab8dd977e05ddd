// Mutants: kernels with a planted fault, which the proof must find on this machine.
#pragma once

#include "proof/proof.h"

namespace tb {

struct MutantResult {
  std::string name;
  Failure expected = Failure::kNone;
  // kPass: the proof failed, and for the expected reason. kNotRun: that needs a trace, and this
  // system allows none.
  ProofStatus status = ProofStatus::kFail;
  std::string reason;
};

MutantResult judge_mutant(const std::string& name, Failure expected, const Proof& proof);

std::vector<MutantResult> run_mutants(uint64_t seed, int jobs);

}  // namespace tb
