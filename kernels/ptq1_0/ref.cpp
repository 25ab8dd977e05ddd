// Tiers: plain
#include "common/row_kernel.h"
#include "formats/ptq1_0.h"

namespace tb::ptq1_0::ref {

TB_REGISTER_REFERENCE(q8_0, "ref", "dot", 1);

}  // namespace tb::ptq1_0::ref
