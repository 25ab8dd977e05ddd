// Tiers: simd
#include "formats/q4_k.h"
#include "panel/kernel.h"
#ifndef UNPACK
#define UNPACK 15
#endif
namespace tb::q4_k::panels {

using Scheme = panel::GroupScaled<panel::Codes<Block, 4, 0, 15>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, UNPACK>({
    .name = "panel",
    .summary = "outer products over bit planes",
    .source = __FILE__,
    .priority = 6,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::q4_k::panels
