// Tiers: simd
//
// The classic IQ4_XS kernel.
// Layout: plain rows.
// Overflow: two products of at most 127 * 127 fit in int16, and a block's scaled sum is below 2^27.
// Registers: two sums, three constants and four temporaries.
#include "common/block_dot.h"
#include "formats/iq4_xs.h"

namespace tb::iq4_xs::dot {

using namespace simd;

float row_dot(const Block* w, const q8_k::Block* a, int64_t k) {
  F32<kWidth> total{};
  for (const Block* const end = w + k / Block::kElements; w != end; ++w, ++a) {
    I32<kWidth> sums{};
    unroll<kChunks>([&](auto chunk) {
      const int first = chunk * kWidth / 32;
      const auto codes = levels_of<kIq4Levels>(
          per_block<kWidth>([&](int g) { return nibbles_of(w->nibbles[g]); }, first));
      const auto scales =
          per_block<kWidth>([&](int g) { return splat<I32<32>>(group_scale(*w, g)); }, first);
      sums +=
          scales * dot_signed(I32<kWidth>{}, codes, load<I8<kWidth>>(a->codes + chunk * kWidth));
    });
    total = fma(splat<F32<kWidth>>(leading_half(w) * a->scale), to_floats(sums), total);
  }
  return sum(total);
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_k::Block, row_dot>({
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

}  // namespace tb::iq4_xs::dot
