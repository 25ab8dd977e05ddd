// The proofs of ggml arms: of a build's vec_dot, and of its graphs.
#pragma once

#include "arms/kind.h"

namespace tb {

// In the order of the arms.
std::vector<Proof> prove_builds(std::span<const ArmChoice> arms, uint64_t seed,
                                const ProofOptions& options);

ProofCost build_proof_cost(const ArmChoice& arm);

}  // namespace tb
