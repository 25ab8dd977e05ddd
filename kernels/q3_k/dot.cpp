// Tiers: x86 neon dotprod
//
// The classic Q3_K kernels, for one, two and four tokens. Codes stay 4 above their values unless
// the tier multiplies signed bytes; the activations' stored sums take that bias out again.
// Layout: plain rows.
// Overflow: 16 products of at most 7 * 128 fit in int16, and a block's scaled sum is below 2^23.
// Registers: by Q8_K, a sum per token and nine more. By Q8_KS, a sum per token, the decoded block
// (eight at 256 bits) and five more, so with 16 a few of them live on the stack.
#include "q3_k/dot.h"

#include "common/token_kernel.h"

namespace tb::q3_k::dot {

TB_REGISTER_TOKEN_KERNELS(ByQ8k, "dot", "dot2", "dot4");
TB_REGISTER_TOKEN_KERNELS(ByQ8ks, "dot-q8ks", "dot2-q8ks", "dot4-q8ks");

}  // namespace tb::q3_k::dot
