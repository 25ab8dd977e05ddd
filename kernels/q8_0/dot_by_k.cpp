// Tiers: x86 neon dotprod
//
// Q8_0 weights by Q8_K and Q8_KS activations, for one, two and four tokens.
// Layout: plain rows.
// Overflow: two products of at most 128 * 127 fit the int16 of vpmaddubsw; all else is int32.
// Registers: a sum per token, eight blocks' codes and five more. The sign method keeps the codes'
// magnitudes too, so with 16 registers and several tokens some of them live on the stack.
#include "q8_0/dot_by_k.h"

#include "common/token_kernel.h"

namespace tb::q8_0::dot_by_k {

TB_REGISTER_TOKEN_KERNELS(ByQ8k, "dot-q8k", "dot2-q8k", "dot4-q8k");
TB_REGISTER_TOKEN_KERNELS(ByQ8ks, "dot-q8ks", "dot2-q8ks", "dot4-q8ks");

}  // namespace tb::q8_0::dot_by_k
