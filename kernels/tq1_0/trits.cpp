// Tiers: vnni
//
// TQ1_0 by outer products, at its own size; panel/trits.h has the layout. It is never dispatched
// unless a measurement chooses it.
#include "panel/trits.h"
#include "formats/tq1_0.h"

namespace tb::tq1_0::trits {

constexpr tb_kernel kKernel =
    panel::trits_kernel<panel::ByQ8K<panel::Codes<Block, 2, -1, 1>>>(__FILE__);
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::tq1_0::trits
