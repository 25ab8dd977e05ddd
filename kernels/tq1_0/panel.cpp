// Tiers: simd
//
// TQ1_0 by outer products; panel/kernel.h has the layout. Each trit is packed into two bits,
// so the weights grow by a fifth. `dot` reads them as they are.
#include "formats/tq1_0.h"
#include "panel/kernel.h"

namespace tb::tq1_0::panels {

using Scheme = panel::ByQ8K<panel::Codes<Block, 2, -1, 1>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(64)>({
    .name = "panel",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::tq1_0::panels
