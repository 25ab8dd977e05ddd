// The attention kernel's proof: its machine code, parity and the trace, as a variant has them.
#pragma once

#include "proof/proof.h"

namespace tb {

// An emulated one gets parity alone.
std::vector<Proof> prove_attention(std::span<const AttentionVariant> variants, uint64_t seed,
                                   const ProofOptions& options);

}  // namespace tb
