// Tiers: plain
#include "common/row_kernel.h"
#include "formats/f16.h"

namespace tb::f16::ref {

TB_REGISTER_REFERENCE(f16, "ref", "dot", 1);

}  // namespace tb::f16::ref
