// Tiers: simd
//
// BF16 by outer products in f32; panel/floats.h has the layout.
#include "bf16/pairs.h"

namespace tb::bf16::panels {

constexpr tb_kernel kPanel = panel::float_kernel<Widened<Block>>({
    .name = "panel",
    .summary = "outer products of a group of rows and a tile of tokens",
    .source = __FILE__,
    .priority = panel::kPriority,
});
TB_REGISTER_KERNEL(kPanel);

constexpr tb_kernel kByF32 = [] {
  tb_kernel kernel = kPanel;
  kernel.name = "panel-f32";
  kernel.summary = "the same, by activations that are not rounded to BF16";
  kernel.priority = 0;
  kernel.activation_format = f32::Block::kName;
  kernel.prepare = panel::FloatRoutines<Widened<f32::Block>>::prepare;
  return kernel;
}();
TB_REGISTER_KERNEL(kByF32);

}  // namespace tb::bf16::panels
