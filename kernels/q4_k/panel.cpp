// Tiers: simd
//
// Q4_K by outer products; panel/kernel.h has the layout.
#include "formats/q4_k.h"
#include "panel/kernel.h"

namespace tb::q4_k::panels {

using Scheme = panel::GroupScaled<panel::Codes<Block, 4, 0, 15>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::q4_k::panels
