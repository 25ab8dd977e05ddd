// Tiers: plain
#include "common/row_kernel.h"
#include "formats/bf16.h"

namespace tb::bf16::ref {

TB_REGISTER_REFERENCE(bf16, "ref", "dot", 1);

}  // namespace tb::bf16::ref
