// Tiers: simd
//
// Q5_0 by outer products; panel/kernel.h has the layout.
#include "formats/q5_0.h"
#include "panel/kernel.h"

namespace tb::q5_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 5, -16, 15>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48, 64), panel::kPriority);

}  // namespace tb::q5_0::panels
