// Tiers: simd
//
// TQ2_0 by outer products; panel/kernel.h has the layout.
#include "formats/tq2_0.h"
#include "panel/kernel.h"

namespace tb::tq2_0::panels {

using Scheme = panel::ByQ8K<panel::Codes<Block, 2, -1, 2>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(64)>({
    .name = "panel",
    .summary = "outer products of a group of rows and a tile of tokens",
    .source = __FILE__,
    .priority = 6,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::tq2_0::panels
