// Tiers: simd
//
// The classic row-by-row Q1_0 kernel: give each activation its weight's sign, then add them up.
// Layout: plain rows.
// Overflow: none; an int32 element takes four bytes.
// Registers: two accumulators, five constants and three temporaries.
#include "common/q8_0_vectors.h"
#include "common/row_kernel.h"
#include "formats/q1_0.h"
#include "tiers/bit_signs.h"

namespace tb::q1_0::dot {

using namespace simd;

float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  const auto ones = splat<U8<kWidth>>(1);
  F32<kWidth> negated{};  // negating where a bit is set is the cheaper way round
  for (const Block* const end = w + k / Block::kElements; w != end; ++w) {
    F32<kWidth> block_sums;
    unroll<Block::kElements / kWidth>([&](auto step) {
      const auto codes = negate_where_set(codes_of<kWidth>(a), w->signs + step * kWidth / 8);
      const auto sums = to_floats(dot_unsigned(I32<kWidth>{}, ones, codes));
      const auto scales = scales_of<kWidth>(a);
      block_sums = step == 0 ? scales * sums : fma(scales, sums, block_sums);
      a += kWidth / q8_0::Block::kElements;
    });
    negated = fma(splat<F32<kWidth>>(leading_half(w)), block_sums, negated);
  }
  return 0 - sum(negated);
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "dot",
    .summary = "row by row, signing the activations",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .priority = 1,
    .roof = "signed_dot",
    .instructions = TB_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q1_0::dot
