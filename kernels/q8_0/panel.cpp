// Tiers: simd
//
// Q8_0 by outer products; panel/kernel.h has the layout.
#include "formats/q8_0.h"
#include "panel/kernel.h"

namespace tb::q8_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 8, -128, 127>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::kNever>({
    .name = "panel",
    .source = __FILE__,
    // r4-outer has smmla, which does twice the work of an sdot.
    .priority = simd::outer::kHasMatrixDot ? 2 : panel::kPriority,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q8_0::panels
