// Tiers: simd
#include "formats/q3_k.h"
#include "panel/kernel.h"
#ifndef UNPACK
#define UNPACK 15
#endif
namespace tb::q3_k::panels {

using Scheme = panel::GroupScaled<panel::Codes<Block, 3, -4, 3>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, UNPACK>({
    .name = "panel",
    .summary = "outer products over bit planes",
    .source = __FILE__,
    .priority = 6,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q3_k::panels
