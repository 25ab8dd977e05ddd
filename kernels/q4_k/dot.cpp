// Tiers: simd
//
// The classic Q4_K kernels, for one, two and four tokens.
// Layout: plain rows.
// Overflow: 16 products of at most 15 * 128 fit in int16, and a block's scaled sum is below 2^25.
// Registers: by Q8_K, two sums per token and seven more. By Q8_KS, a sum per token, the decoded
// block (eight at 256 bits) and six more, so with 16 a few of them live on the stack.
#include "common/grouped_dot.h"
#include "common/k_dot.h"
#include "common/token_kernel.h"
#include "formats/q4_k.h"

namespace tb::q4_k::dot {

using namespace simd;

struct Vectors {
  using Block = q4_k::Block;

  TB_INLINE static U8<kWidth> codes(const Block& block, int chunk) {
    return fields<4, 32>(block.nibbles, chunk);
  }
};

class Decoded {
 public:
  using Block = q4_k::Block;
  using Codes = U8<kWidth>;
  static constexpr uint32_t kFlags = kAcceptsMinus128;

  TB_INLINE explicit Decoded(const Block* block) {
    const I8<16> groups = scales_and_offsets(block->header);
    const auto eight_from = [&](int first) {
      return to_floats(widen_bytes<I32<32>>(groups, [&](int i) { return first + i; }));
    };
    steps_ = splat_half<32>(block->header.scale) * eight_from(0);
    offsets_ = splat_half<32>(block->header.offset_scale) * eight_from(8);
#pragma GCC unroll 8
    for (int chunk = 0; chunk < kChunks; ++chunk) codes_[chunk] = Vectors::codes(*block, chunk);
  }

  [[nodiscard]] TB_INLINE F32<32> terms(const Span<q8_ks::Block>& a) const {
    const I32<32> products = sums_of_32<true>(
        [&](int chunk) { return add_dot(ChunkSums{}, codes_[chunk], a.codes(chunk)); });
    const I32<32> negated_sums = madd_words(splat<I16<32>>(-1), a.sums());
    return fma(steps_, to_floats(products), offsets_ * to_floats(negated_sums));
  }

 private:
  Codes codes_[kChunks];
  F32<32> steps_;
  F32<32> offsets_;
};

using ByQ8k = AffineDot<Vectors>;
using ByQ8ks = GroupedDot<Decoded, q8_ks::Block>;

TB_REGISTER_TOKEN_KERNELS(ByQ8k, "dot", "dot2", "dot4");
TB_REGISTER_TOKEN_KERNELS(ByQ8ks, "dot-q8ks", "dot2-q8ks", "dot4-q8ks");

}  // namespace tb::q4_k::dot
