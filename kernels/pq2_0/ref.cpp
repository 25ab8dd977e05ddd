// Tiers: plain
#include "common/row_kernel.h"
#include "formats/pq2_0.h"

namespace tb::pq2_0::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::pq2_0::ref
