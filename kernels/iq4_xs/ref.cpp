// Tiers: plain
#include "common/row_kernel.h"
#include "formats/iq4_xs.h"

namespace tb::iq4_xs::ref {

TB_REGISTER_REFERENCE(q8_k, "ref", "dot", 1);

}  // namespace tb::iq4_xs::ref
