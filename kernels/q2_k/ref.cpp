// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q2_k.h"

namespace tb::q2_k::ref {

TB_REGISTER_REFERENCE(q8_k, "ref", "dot", 1);

}  // namespace tb::q2_k::ref
