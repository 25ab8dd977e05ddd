// Tiers: simd
//
// Q8_0 by outer products; panel/kernel.h has the layout.
#include "formats/q8_0.h"
#include "panel/kernel.h"

namespace tb::q8_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 8, -128, 127>>;

// r4-outer has smmla, which does twice the work of an sdot.
TB_REGISTER_PANELS(Scheme, panel::kNever, simd::outer::kHasMatrixDot ? 2 : panel::kPriority);

}  // namespace tb::q8_0::panels
