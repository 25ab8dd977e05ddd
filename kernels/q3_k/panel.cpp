// Tiers: simd
//
// Q3_K by outer products; panel/kernel.h has the layout.
#include "formats/q3_k.h"
#include "panel/folded_scales.h"
#include "panel/kernel.h"

namespace tb::q3_k::panels {

using Codes = panel::Codes<Block, 3, -4, 3>;
using Scheme =
    std::conditional_t<simd::kHasByteDot, panel::FoldedScales<Codes>, panel::GroupScaled<Codes>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48, 24), panel::kPriority);

}  // namespace tb::q3_k::panels
