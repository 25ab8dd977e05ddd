// Tiers: simd
//
// Q5_1 by outer products; panel/kernel.h has the layout.
#include "formats/q5_1.h"
#include "panel/kernel.h"
#include "panel/minimums.h"

namespace tb::q5_1::panels {

using Scheme = panel::WithMinimum<Block, 5>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48, 64), panel::kPriority);

}  // namespace tb::q5_1::panels
