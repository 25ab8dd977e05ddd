// Tiers: avx2 avxvnni avx512vnni256
//
// dot's integers with the reference's bits: one reduction for each 32 weights.
// Layout: plain rows.
// Overflow: an int16 takes two products of at most 3 * 128.
// Registers: two totals, six constants and four temporaries.
#include "common/row_kernel.h"
#include "common/serial_dot.h"
#include "formats/pq2_0.h"
#include "tiers/digits.h"

namespace tb::pq2_0::exact_serial {

using namespace simd;

TB_HOT_LOOP float row_dot(const Block* w, const q8_0::Block* a, int64_t k) {
  return dot_serially(w, a, k, [](const Block& block, const q8_0::Block* codes, int sub) {
    return dot_digits(two_bit_digits<32>(block.codes + 8 * sub), codes_of<32>(codes + sub));
  });
}

constexpr tb_kernel kKernel = row_kernel<Block, q8_0::Block, row_dot>({
    .name = "exact-serial",
    .summary = "one reduction for each 32 weights, the reference's float order",
    .source = __FILE__,
    .exactness = TB_EXACT,
    .flags = TB_ACCEPTS_ACTIVATION_MINUS_128,
    .roof = "unsigned_dot",
    .instructions = TB_SIGNED_DOT_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::pq2_0::exact_serial
