// Tiers: simd
//
// Q5_K by outer products; panel/kernel.h has the layout.
#include "formats/q5_k.h"
#include "panel/kernel.h"

namespace tb::q5_k::panels {

using Scheme = panel::GroupScaled<panel::Codes<Block, 5, 0, 31>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(32, 64)>({
    .name = "panel",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q5_k::panels
