// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q2_0.h"

namespace tb::q2_0::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::q2_0::ref
