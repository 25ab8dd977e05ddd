// Tiers: simd
//
// The classic row-by-row PTQ1_0 kernel, and the fast one of the three rivals: the two scales are
// multiplied first, and FMAs accumulate whole vectors. Two byte comparisons give each weight.
// Layout: plain rows.
// Overflow: none; an int32 element takes four bytes.
// Registers: two accumulators, the block's scales, four temporaries; the rest hold constants.
#include "common/base_three.h"
#include "common/row_kernel.h"
#include "ptq1_0/scales.h"
#include "tiers/hot_loop.h"

namespace tb::ptq1_0::dot {

using namespace simd;

// The scales from kSub on, each in the eight elements that its products fall in.
template <int kSub>
TB_INLINE F32<kWidth> spread(F32<16> scales) {
  return repeat<kWidth>(
      permute(repeat<kRegisterBytes>(scales), [](int i) { return i / 4 * 4 + kSub + i / 8; }));
}

TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  F32<kWidth> totals[2] = {};  // in one chain, the FMAs' latency would set the pace
  for (const Block* const end = w + k / Block::kElements; w != end; ++w, a += kSubBlocks) {
    Fractions<Block> fractions(*w);
    const F32<16> scales = activation_scales(a) * splat_half<16>(w->scale);
    unroll<Block::kElements / kWidth>([&](auto step) {
      constexpr int kSub = step * kWidth / q8_0::Block::kElements;
      const auto sums =
          dot_leading_weights(fractions.read<kWidth, step * kWidth>(), codes_of<kWidth>(a + kSub));
      totals[step % 2] = fma(spread<kSub>(scales), to_floats(sums), totals[step % 2]);
    });
  }
  return sum(totals[0] + totals[1]);
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "dot",
    .summary = "row by row: scales multiplied first, vector FMA accumulation",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .flags = kDotReadsSigned ? TB_ACCEPTS_ACTIVATION_MINUS_128 : 0,
    .priority = 1,
    .roof = "unsigned_dot",
    .instructions = TB_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::ptq1_0::dot
