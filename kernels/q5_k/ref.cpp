// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q5_k.h"

namespace tb::q5_k::ref {

constexpr tb_kernel kRef = reference_kernel<Block, q8_k::Block, reference_dot>("ref", __FILE__);
constexpr tb_kernel kDot = reference_kernel<Block, q8_k::Block, reference_dot>("dot", __FILE__, 1);
TB_REGISTER_KERNEL(kRef);
TB_REGISTER_KERNEL(kDot);

}  // namespace tb::q5_k::ref
