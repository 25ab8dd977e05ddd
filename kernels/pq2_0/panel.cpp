// Tiers: simd
//
// PQ2_0 by outer products; panel/kernel.h has the layout.
#include "formats/pq2_0.h"
#include "panel/kernel.h"

namespace tb::pq2_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 2, -1, 2>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(64), panel::kPriority);

}  // namespace tb::pq2_0::panels
