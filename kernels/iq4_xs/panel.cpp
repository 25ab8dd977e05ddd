// Tiers: simd
//
// IQ4_XS by outer products; panel/kernel.h has the layout.
#include "formats/iq4_xs.h"
#include "panel/kernel.h"

namespace tb::iq4_xs::panels {

using Scheme = panel::GroupScaled<panel::Iq4Codes<Block>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::iq4_xs::panels
