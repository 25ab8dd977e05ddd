// Tiers: simd
//
// MXFP4 by outer products; panel/kernel.h has the layout.
#include "formats/mxfp4.h"
#include "panel/byte_scales.h"
#include "panel/kernel.h"

namespace tb::mxfp4 {

// As `to_float` does it.
TB_INLINE panel::Floats load_scales(const E8M0* scales) {
  const panel::Ints exponents = panel::spread_bytes<23>(scales);
  return simd::as<float>(simd::max(exponents - (1 << 23), (exponents >> 2) + (1 << 21)));
}

}  // namespace tb::mxfp4

namespace tb::mxfp4::panels {

using Scheme = panel::ByQ8Zero<panel::Fp4Codes<Block, 16>>;

TB_REGISTER_PANELS(Scheme, panel::unpack_from(48), panel::kPriority);

}  // namespace tb::mxfp4::panels
