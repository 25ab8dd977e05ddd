// Tiers: simd
#include "formats/q6_k.h"
#include "panel/kernel.h"
#ifndef UNPACK
#define UNPACK 15
#endif
namespace tb::q6_k::panels {

using Scheme = panel::GroupScaled<panel::Codes<Block, 6, -32, 31>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, UNPACK>({
    .name = "panel",
    .summary = "outer products over bit planes",
    .source = __FILE__,
    .priority = 6,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q6_k::panels
