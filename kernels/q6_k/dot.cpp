// Tiers: simd
//
// The classic Q6_K kernels, for one, two and four tokens. Codes stay 32 above their values; the
// activations' stored sums take that bias out again.
// Layout: plain rows.
// Overflow: two products of at most 63 * 128 fit in int16, and a block's scaled sum is below 2^28.
// Registers: a sum per token and eleven more.
#include "common/k_dot.h"
#include "common/token_kernel.h"
#include "formats/q6_k.h"

namespace tb::q6_k::dot {

using namespace simd;

struct Vectors {
  using Block = q6_k::Block;
  static constexpr int kBias = 32;

  TB_INLINE static U8<kWidth> codes(const Block& block, int chunk) {
    return fields<4, 64>(block.low, chunk) | fields<2, 32>(block.high, chunk, 4);
  }

  TB_INLINE static I8<16> scales(const Block& block) { return load<I8<16>>(block.scales); }
};

using ByQ8k = SymmetricDot<Vectors>;

TB_REGISTER_TOKEN_KERNELS(ByQ8k, "dot", "dot2", "dot4");

}  // namespace tb::q6_k::dot
