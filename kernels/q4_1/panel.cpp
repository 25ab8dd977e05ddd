// Tiers: simd
//
// Q4_1 by outer products; panel/kernel.h has the layout.
#include "formats/q4_1.h"
#include "panel/kernel.h"
#include "panel/minimums.h"

namespace tb::q4_1::panels {

using Scheme = panel::WithMinimum<Block, 4>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::q4_1::panels
