// Tiers: simd
//
// Q4_0 by outer products; panel/kernel.h has the layout.
#include "formats/q4_0.h"
#include "panel/kernel.h"

namespace tb::q4_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 4, -8, 7>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::q4_0::panels
