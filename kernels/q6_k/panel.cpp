// Tiers: simd
//
// Q6_K by outer products; panel/kernel.h has the layout.
#include "formats/q6_k.h"
#include "panel/kernel.h"
#include "panel/word_sums.h"

namespace tb::q6_k::panels {

using Codes = panel::Codes<Block, 6, -32, 31>;
using Scheme = std::conditional_t<Codes::Method::kMultipliesWords, panel::WordSums<Codes>,
                                  panel::GroupScaled<Codes>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(32, 64), panel::kPriority);

}  // namespace tb::q6_k::panels
