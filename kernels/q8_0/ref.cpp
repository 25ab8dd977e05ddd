// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q8_0.h"

namespace tb::q8_0::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::q8_0::ref
