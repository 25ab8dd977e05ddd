// Tiers: simd
//
// BF16 by outer products in f32; panel/floats.h has the layout.
#include "bf16/pairs.h"
#include "panel/kernel.h"

namespace tb::bf16::panels {

TB_REGISTER_FLOAT_PANELS(Widened<Block>);

constexpr tb_kernel kByF32 = [] {
  tb_kernel kernel = kNear;
  kernel.name = "panel-f32";
  kernel.summary = "the same, by activations that are not rounded to BF16";
  kernel.priority = 0;
  kernel.activation_format = f32::Block::kName;
  kernel.prepare = panel::FloatRoutines<Widened<f32::Block>>::prepare;
  return kernel;
}();
TB_REGISTER_KERNEL(kByF32);

}  // namespace tb::bf16::panels
