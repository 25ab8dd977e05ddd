// Tiers: simd
//
// The classic row-by-row Q1_0 kernel: give each activation its weight's sign, then add them up.
// Layout: plain rows.
// Overflow: none; an int32 element takes four bytes.
// Registers: two accumulators, five constants and three temporaries.
#include "common/row_kernel.h"
#include "common/sub_blocks.h"
#include "formats/q1_0.h"
#include "tiers/bit_signs.h"

namespace tb::q1_0::dot {

using namespace simd;

float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  // Negating where a bit is set is the cheaper way round.
  return 0 - sum_sub_blocks(w, a, k, [](const Block& block, int first, I8<kWidth> codes) {
           return dot_unsigned(I32<kWidth>{}, splat<U8<kWidth>>(1),
                               negate_where_set(codes, block.signs + first / 8));
         });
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
