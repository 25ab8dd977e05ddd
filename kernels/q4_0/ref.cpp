// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q4_0.h"

namespace tb::q4_0::ref {

constexpr tb_kernel kRef = reference_kernel<Block, q8_0::Block, reference_dot>("ref", __FILE__);
constexpr tb_kernel kDot = reference_kernel<Block, q8_0::Block, reference_dot>("dot", __FILE__, 1);
TB_REGISTER_KERNEL(kRef);
TB_REGISTER_KERNEL(kDot);

}  // namespace tb::q4_0::ref
