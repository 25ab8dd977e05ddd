// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q5_0.h"

namespace tb::q5_0::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::q5_0::ref
