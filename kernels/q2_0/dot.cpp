// Tiers: simd
//
// The classic row-by-row Q2_0 kernel. Layout, overflow and registers: see two_bit_dot.h.
#include "common/two_bit_dot.h"
#include "formats/q2_0.h"

namespace tb::q2_0::dot {

constexpr tb_kernel kKernel = two_bit::describe<Block>(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::q2_0::dot
