// Tiers: simd
//
// The classic row-by-row TQ1_0 kernel: two byte comparisons give each digit.
// Layout: plain rows.
// Overflow: an int16 takes sixteen products of at most 2 * 128, less a sum of 16 activations.
// Registers: one accumulator, one integer sum, four temporaries; the rest hold constants.
#include "common/base_three.h"
#include "common/row_kernel.h"
#include "common/ternary_sums.h"
#include "formats/tq1_0.h"
#include "tiers/hot_loop.h"

namespace tb::tq1_0::dot {

using namespace simd;

TB_HOT_LOOP float row_dot(const Block* w, const q8_k::Block* a, int64_t k) {
  F32<32> total{};
  for (const Block* const end = w + k / Block::kElements; w != end; ++w, ++a) {
    Fractions<Block> fractions(*w);
    PartialSums<kWidth> sums{};
    unroll<Block::kElements / kWidth>([&](auto step) {
      const auto digits = leading_digits(fractions.read<kWidth, step * kWidth>());
      sums = add_products(sums, digits, load<I8<kWidth>>(a->codes + step * kWidth));
      pin(sums);
    });
    total = add_ternary_block(total, sums, w->scale, *a);
  }
  return sum(total);
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_k::Block, row_dot>({
    .name = "dot",
    .summary = "row by row, decoding digits in bytes",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .priority = 1,
    .roof = kProductsRoof,
    .instructions = kProductsInstructions,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::tq1_0::dot
