// Tiers: simd
//
// IQ4_NL by outer products; panel/kernel.h has the layout.
#include "formats/iq4_nl.h"
#include "panel/kernel.h"

namespace tb::iq4_nl::panels {

using Scheme = panel::ByQ8Zero<panel::Iq4Codes<Block>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::iq4_nl::panels
