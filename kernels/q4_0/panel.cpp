// Tiers: simd
//
// Q4_0 by outer products; panel/kernel.h has the layout.
#include "formats/q4_0.h"
#include "panel/kernel.h"

namespace tb::q4_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 4, -8, 7>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(48)>({
    .name = "panel",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q4_0::panels
