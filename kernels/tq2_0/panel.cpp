// Tiers: simd
//
// TQ2_0 by outer products; panel/kernel.h has the layout.
#include "formats/tq2_0.h"
#include "panel/kernel.h"

namespace tb::tq2_0::panels {

using Scheme = panel::ByQ8K<panel::Codes<Block, 2, -1, 2>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(64), panel::kPriority);

}  // namespace tb::tq2_0::panels
