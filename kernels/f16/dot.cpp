// Tiers: simd
//
// The classic F16 kernel.
// Layout: plain rows.
// Registers: four accumulators and up to five more.
#include "common/float_vectors.h"
#include "common/row_kernel.h"

namespace tb::f16::dot {

using namespace simd;

float row_dot(const Block* weights, const Block* activations, int64_t k) {
  const auto add = [](F32<kWidth> sums, const Block* w, const Block* a) {
    return fma(load_values<kWidth>(w), load_values<kWidth>(a), sums);
  };
  return float_row_dot<kWidth / 4>(weights, activations, k, add);
}

constexpr tb_kernel kKernel = row_kernel<Block, Block, row_dot>({
    .name = "dot",
    .summary = "row by row",
    .source = __FILE__,
    .exactness = TB_REORDERED,
    .priority = 1,
    .roof = "float_fma",
    .instructions = TB_FMA_INSTRUCTIONS,
});
TB_REGISTER_KERNEL(kKernel);

}  // namespace tb::f16::dot
