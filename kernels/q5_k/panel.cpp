// Tiers: simd
//
// Q5_K by outer products; panel/kernel.h has the layout.
#include "formats/q5_k.h"
#include "panel/kernel.h"
#include "panel/word_sums.h"

namespace tb::q5_k::panels {

using Codes = panel::Codes<Block, 5, 0, 31>;
using Scheme =
    std::conditional_t<simd::kHasByteDot, panel::GroupScaled<Codes>, panel::WordSums<Codes>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(32, 64), panel::kPriority);

}  // namespace tb::q5_k::panels
