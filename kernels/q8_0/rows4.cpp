// Tiers: simd
//
// `r4` without the repacking: four rows times one token, read as four streams.
// Layout: plain rows.
// Overflow and registers: see four_rows.h.
#include "q8_0/four_rows.h"

namespace tb::q8_0::rows4 {

using namespace four_rows;

void multiply_rows(const tb_product& p, int64_t row, int64_t token) {
  multiply_group(p, plain_group(p, row), row, token);
}

constexpr tb_kernel kKernel = describe<multiply_rows>({
    .name = "rows4",
    .summary = "four plain rows, tiled for L2",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q8_0::rows4
