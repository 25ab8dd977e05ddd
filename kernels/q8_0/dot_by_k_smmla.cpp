// Tiers: i8mm
//
// Q8_0 weights by Q8_K and Q8_KS activations, with smmla for two tokens or more.
// Layout: plain rows, taken two at a time.
// Overflow: none; 32 products go straight into int32.
// Registers: two sums per token pair, four for the rows' codes and four for a token pair's.
#include "common/smmla_dot.h"
#include "common/token_kernel.h"
#include "q8_0/dot_by_k.h"

namespace tb::q8_0::dot_by_k {

struct Stored {
  static constexpr int kScaleGroup = Block::kElements;

  TB_INLINE explicit Stored(const Block* first) : blocks(first) {}
  [[nodiscard]] TB_INLINE I8<32> codes(int chunk) const { return codes_of<32>(blocks + chunk); }
  [[nodiscard]] TB_INLINE Half scale(int chunk) const { return blocks[chunk].scale; }

  const Block* blocks;
};

using PairsByQ8k = SmmlaDot<ByQ8k, Stored>;
using PairsByQ8ks = SmmlaDot<ByQ8ks, Stored>;

TB_REGISTER_TOKEN_KERNELS(PairsByQ8k, "dot-q8k", "dot2-q8k", "dot4-q8k");
TB_REGISTER_TOKEN_KERNELS(PairsByQ8ks, "dot-q8ks", "dot2-q8ks", "dot4-q8ks");

}  // namespace tb::q8_0::dot_by_k
