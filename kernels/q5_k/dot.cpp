// Tiers: simd
//
// The classic Q5_K kernels, for one, two and four tokens.
// Layout: plain rows.
// Overflow: two products of at most 31 * 128 fit in int16, and a block's scaled sum is below 2^26.
// Registers: two sums per token and nine more.
#include "common/k_dot.h"
#include "common/token_kernel.h"
#include "formats/q5_k.h"

namespace tb::q5_k::dot {

using namespace simd;

struct Vectors {
  using Block = q5_k::Block;

  TB_INLINE static U8<kWidth> codes(const Block& block, int chunk) {
    return fields<4, 32>(block.nibbles, chunk) | fields<1, 32>(block.high, chunk, 4);
  }
};

using ByQ8k = AffineDot<Vectors>;

TB_REGISTER_TOKEN_KERNELS(ByQ8k, "dot", "dot2", "dot4");

}  // namespace tb::q5_k::dot
