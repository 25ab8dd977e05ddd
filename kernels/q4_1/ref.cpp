// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q4_1.h"

namespace tb::q4_1::ref {

TB_REGISTER_REFERENCE(q8_1, "ref", "dot", 1);

}  // namespace tb::q4_1::ref
