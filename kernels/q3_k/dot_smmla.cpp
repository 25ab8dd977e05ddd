// Tiers: i8mm
//
// The classic Q3_K kernels with smmla for two tokens or more. Each code is multiplied by its
// group's scale while still a byte, so that a whole scale's worth of products is one chain.
// Layout: plain rows, taken two at a time.
// Overflow: code * scale lies in [-124, 128], so its negation is used, which fits a signed byte.
// Registers: two sums per token pair, four for the rows' codes, and about twenty to decode them.
#include "common/smmla_dot.h"
#include "common/token_kernel.h"
#include "q3_k/dot.h"

namespace tb::q3_k::dot {

class Negated {
 public:
  static constexpr int kScaleGroup = Block::kElements;

  TB_INLINE explicit Negated(const Block* block)
      : block_(block), scales_(-Vectors::scales(*block)) {}

  [[nodiscard]] TB_INLINE I8<32> codes(int chunk) const {
    const I8<32> scales = {splat<I8<16>>(scales_[2 * chunk]),
                           splat<I8<16>>(scales_[2 * chunk + 1])};
    return Vectors::codes(*block_, chunk) * scales;
  }

  [[nodiscard]] TB_INLINE Half scale(int /*chunk*/) const {
    return {static_cast<uint16_t>(block_->scale.bits ^ 0x8000)};
  }

 private:
  const Block* block_;
  I8<16> scales_;
};

using PairsByQ8k = SmmlaDot<ByQ8k, Negated>;
using PairsByQ8ks = SmmlaDot<ByQ8ks, Negated>;

TB_REGISTER_TOKEN_KERNELS(PairsByQ8k, "dot", "dot2", "dot4");
TB_REGISTER_TOKEN_KERNELS(PairsByQ8ks, "dot-q8ks", "dot2-q8ks", "dot4-q8ks");

}  // namespace tb::q3_k::dot
