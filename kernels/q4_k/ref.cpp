// Tiers: plain
#include "common/row_kernel.h"
#include "formats/q4_k.h"

namespace tb::q4_k::ref {

constexpr tb_kernel kRef = reference_kernel<Block, q8_k::Block, reference_dot>("ref", __FILE__);
constexpr tb_kernel kDot = reference_kernel<Block, q8_k::Block, reference_dot>("dot", __FILE__, 1);
constexpr tb_kernel kRefQ8ks =
    reference_kernel<Block, q8_ks::Block, reference_dot>("ref-q8ks", __FILE__);
constexpr tb_kernel kDotQ8ks =
    reference_kernel<Block, q8_ks::Block, reference_dot>("dot-q8ks", __FILE__);
TB_REGISTER_KERNEL(kRef);
TB_REGISTER_KERNEL(kDot);
TB_REGISTER_KERNEL(kRefQ8ks);
TB_REGISTER_KERNEL(kDotQ8ks);

}  // namespace tb::q4_k::ref
