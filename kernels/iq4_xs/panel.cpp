// Tiers: simd
//
// IQ4_XS by outer products; panel/kernel.h has the layout.
#include "formats/iq4_xs.h"
#include "panel/kernel.h"

namespace tb::iq4_xs::panels {

using Scheme = panel::GroupScaled<panel::Iq4Codes<Block>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, panel::unpack_from(48)>({
    .name = "panel",
    .source = __FILE__,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::iq4_xs::panels
