// Tiers: simd
//
// The classic Q2_K kernel.
// Layout: plain rows.
// Overflow: two products of at most 3 * 128 fit in int16, and a block's scaled sum is below 2^21.
// Registers: two sums and eight more.
#include "common/k_dot.h"
#include "common/token_kernel.h"
#include "formats/q2_k.h"

namespace tb::q2_k::dot {

using namespace simd;

struct Vectors {
  using Block = q2_k::Block;

  TB_INLINE static U8<kWidth> codes(const Block& block, int chunk) {
    return fields<2, 32>(block.codes, chunk);
  }
};

struct ByQ8k : KDot<Vectors> {
  template <int Tokens>
  TB_INLINE static F32<16> dot(const Block* w, const void* const* tokens, int64_t k) {
    static_assert(Tokens == 1);
    constexpr int kN = std::min(32, kRegisterBytes);
    F32<kN> results[1] = {};
    for (int64_t b = 0; b < k / kSpan; ++b) {
      const auto groups = load<U8<16>>(w[b].groups);
      ChunkSums products[1] = {};
      add_products<16>(w[b], as<int8_t>(groups & 15), tokens, b, products);
      const auto a = span(tokens[0], b);
      const I32<32> offsets = madd_words(scale_words(as<int8_t>(groups >> 4)), a.sums());
      const F32<kN> block =
          fma(splat_half<kN>(w[b].scale), to_floats(fold_to<kN>(products[0])),
              -(splat_half<kN>(w[b].offset_scale) * to_floats(fold_to<kN>(offsets))));
      results[0] = fma(splat<F32<kN>>(a.scale()), block, results[0]);
    }
    return totals(results);
  }
};

TB_REGISTER_TOKEN_KERNEL(ByQ8k, 1, "dot", "row by row");

}  // namespace tb::q2_k::dot
