// Tiers: plain
#include "common/row_kernel.h"
#include "formats/mxfp4.h"

namespace tb::mxfp4::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::mxfp4::ref
