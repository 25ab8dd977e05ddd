// Tiers: avx2 avxvnni avx512vnni256
//
// exact-words with one reduction for each 32 weights, to measure what that costs.
// Layout: plain rows.
// Overflow: an int16 takes two products of at most 2 * 128.
// Registers: two totals and four temporaries; the rest hold constants.
#include "common/row_kernel.h"
#include "common/serial_dot.h"
#include "ptq1_0/digit_words.h"

namespace tb::ptq1_0::exact_serial {

TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  return dot_serially(w, a, k, [](const Block& block, const q8_0::Block* codes, auto sub) {
    return word_products<sub>(block, codes);
  });
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "exact-serial",
    .summary = "digits in 16-bit elements, one reduction for each 32 weights",
    .source = __FILE__,
    .exactness = TB_EXACT,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .roof = "unsigned_dot",
    .instructions = TB_MULTIPLY_HIGH_INSTRUCTIONS " " TB_SIGNED_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::ptq1_0::exact_serial
