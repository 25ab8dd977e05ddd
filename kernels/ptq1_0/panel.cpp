// Tiers: simd
//
// PTQ1_0 by outer products; panel/kernel.h has the layout. Each trit is packed into two bits,
// so the weights grow by a fifth. `panel-trits` keeps their size.
#include "formats/ptq1_0.h"
#include "panel/kernel.h"

namespace tb::ptq1_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 2, -1, 1>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(64), panel::kPriority);

}  // namespace tb::ptq1_0::panels
