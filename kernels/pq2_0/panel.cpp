// Tiers: simd
#include "formats/pq2_0.h"
#include "panel/kernel.h"
#ifndef UNPACK
#define UNPACK 15
#endif
namespace tb::pq2_0::panels {

using Scheme = panel::ByQ8Zero<panel::Codes<Block, 2, -1, 2>>;

constexpr tb_kernel kPanel = panel::kernel<Scheme, UNPACK>({
    .name = "panel",
    .summary = "outer products over bit planes",
    .source = __FILE__,
    .priority = 6,
});
TB_REGISTER_KERNEL(kPanel);

}  // namespace tb::pq2_0::panels
