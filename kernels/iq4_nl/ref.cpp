// Tiers: plain
#include "common/row_kernel.h"
#include "formats/iq4_nl.h"

namespace tb::iq4_nl::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::iq4_nl::ref
