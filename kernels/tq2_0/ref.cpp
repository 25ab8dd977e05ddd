// Tiers: plain
#include "common/row_kernel.h"
#include "formats/tq2_0.h"

namespace tb::tq2_0::ref {

TB_REGISTER_REFERENCE(q8_k, "ref", "dot", 1);

}  // namespace tb::tq2_0::ref
