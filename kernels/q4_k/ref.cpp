// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q4_k.h"

namespace tb::q4_k::ref {

TB_REGISTER_REFERENCE(q8_k, "ref", "dot", 1);
TB_REGISTER_REFERENCE(q8_ks, "ref-q8ks", "dot-q8ks", 0);

}  // namespace tb::q4_k::ref
