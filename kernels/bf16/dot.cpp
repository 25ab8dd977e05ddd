// Tiers: simd
//
// The classic BF16 kernel. A shift or a mask makes an f32 of either half of an element.
// Layout: plain rows.
// Registers: four accumulators and up to five more.
#include "common/float_vectors.h"
#include "common/row_kernel.h"

namespace tb::bf16::dot {

using namespace simd;

float row_dot(const Block* weights, const Block* activations, int64_t k) {
  const auto add = [](F32<kWidth> sums, const Block* w, const Block* a) {
    const auto x = load<U32<kWidth>>(w);
    const auto y = load<U32<kWidth>>(a);
    return sums + fma(as<float>(x << 16), as<float>(y << 16),
                      as<float>(x & 0xffff0000U) * as<float>(y & 0xffff0000U));
  };
  return float_row_dot<kWidth / 2>(weights, activations, k, add);
}

constexpr tb_kernel kKernel = row_kernel<Block, Block, row_dot>({
    .name = "dot",
    .summary = "row by row",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .priority = 1,
    .roof = "float_fma",
    .instructions = TB_MULTIPLY_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::bf16::dot
