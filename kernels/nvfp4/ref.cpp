// Tiers: plain
#include "common/row_kernel.h"
#include "formats/nvfp4.h"

namespace tb::nvfp4::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::nvfp4::ref
