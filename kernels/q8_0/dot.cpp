// Tiers: simd
//
// The classic row-by-row Q8_0 kernel.
// Layout: plain rows.
// Overflow: two products of at most 128 * 127 fit the int16 of vpmaddubsw.
// Registers: two accumulators and four temporaries.
#include "common/q8_0_vectors.h"
#include "common/row_kernel.h"

namespace tb::q8_0::dot {

using namespace simd;

template <int N>
TB_INLINE F32<N> add_blocks(F32<N> sums, const Block* w, const Block* a) {
  const I32<N> products = dot_signed(I32<N>{}, codes_of<N>(w), codes_of<N>(a));
  const F32<N> scales = per_block<N>(
      [&](int b) { return splat<F32<32>>(leading_half(w + b) * leading_half(a + b)); });
  return fma(scales, to_floats(products), sums);
}

float row_dot(const Block* w, const Block* a, int64_t k) {
  constexpr int kStep = kWidth / Block::kElements;
  const Block* const end = w + k / Block::kElements;
  // A block takes fewer cycles than an FMA's latency, so one chain would set the pace.
  F32<kWidth> even{};
  F32<kWidth> odd{};
  for (int64_t steps = k / (2 * kWidth); steps > 0; --steps, w += 2 * kStep, a += 2 * kStep) {
    even = add_blocks<kWidth>(even, w, a);
    odd = add_blocks<kWidth>(odd, w + kStep, a + kStep);
  }
  F32<32> tail{};
  for (; w != end; ++w, ++a) tail = add_blocks<32>(tail, w, a);
  return sum(even + odd) + sum(tail);
}

constexpr tb_kernel kKernel = row_kernel<Block, Block, row_dot>({
    .name = "dot",
    .summary = "row by row",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .flags = kSignedDotFlags,
    .priority = 1,
    .roof = "signed_dot",
    .instructions = TB_SIGNED_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q8_0::dot
