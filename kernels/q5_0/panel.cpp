// Tiers: simd
//
// Q5_0 by outer products; panel/kernel.h has the layout.
#include "formats/q5_0.h"
#include "panel/kernel.h"

namespace tb::q5_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 5, -16, 15>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(48, 64)>({
    .name = "panel",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q5_0::panels
